"""The fitting algorithms that all models share: regularized EM and Gibbs sampling.

Start with `em.run_em`. Each of its passes runs `e_step` over `blocks` of documents, in memory, from
disk or on a `cluster`, and then an M-step. Regularizers and scores plug in through `protocols`.
`inference` finds the topics of new documents. The notation is that of the ARTM papers:

    phi     words x topics, p(w|t)          n_wt    expected count of word w in topic t
    theta   documents x topics, p(t|d)      n_td    expected count of topic t in document d
    n_t     tokens of topic t               n_d     tokens of document d; N is their sum
    norm    clip at 0, and scale to sum to 1

The Gibbs sampler's ``n_dt`` is n_td as whole counts. "Padded" arrays have extra columns of zeros,
for the kernels: see `kernels.simd`.
"""
