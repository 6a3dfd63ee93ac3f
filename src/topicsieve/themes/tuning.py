"""The tuned values of the search, by stage, each with what it trades."""

from topicsieve.kernels.tree import MergeCost

# --- Copies and boilerplate ---

# Two documents are copies from this weighted Jaccard overlap up. Lower also drops rewordings.
COPY_OVERLAP = 0.75
# In counts alone, boilerplate has at least this many words. Fewer may be the name of a subject.
BOILERPLATE_WORDS = 12
# It is in at least this many documents, and at most this many pieces are looked for.
BOILERPLATE_DOCUMENTS, MAX_BOILERPLATE = 10, 50
# The share of a piece's words that a document must have, and of documents that a word must be in.
NEARLY_ALL = 0.85
# Short notices are looked for in this many texts, among this many closing sentences of each.
NOTICE_SAMPLE, NOTICE_SENTENCES = 4000, 3
# Beside a notice, the median document has this many words, and this many times the notice's.
# With less, the sentence may be what the documents are about.
NOTICE_MIN_REST, NOTICE_REST_RATIO = 8, 2
# Of the documents with a notice's words, at least this share have it as a closing sentence.
NOTICE_SHARE = 0.75
# An answer that is given word for word has at most this many words; longer copies are forwards.
ANSWER_WORDS = 6
# It gets a topic of its own from this many copies, or from this share of a small collection.
ANSWER_COPIES, ANSWER_SHARE = 100, 0.04
# No document weighs more than this many median ones, so that none can take over a topic's words.
MAX_LENGTH_RATIO = 10

# --- Sampling ---

# The most documents and document-word pairs that one search reads, which takes about 1 GB.
MAX_DOCUMENTS, MAX_ENTRIES = 120_000, 10_000_000
# The part of that which goes to the documents explained worst. They hold much junk too.
WORST_SHARE = 1 / 3
# The count in a theme at which a word gets half its weight, when documents are judged so.
HALF_WEIGHT_COUNT = 10

# --- Terms ---

# The most frequent terms that the search reads. Its largest tables are terms x groups.
MAX_TERMS = 50_000
# A word that shows no theme keeps this weight, so that a text of such words still gets a topic.
MIN_TOPICALITY = 0.01
# The median number of different words at which `shortness` is 0.5.
SHORT_TEXT = 15

# --- Contrastive training ---

# The width of the learned vectors. More are slower, and no better.
DIMENSIONS = 96
# A half competes with those of this many documents. Eight times as many teach no more.
NEGATIVES = 32
# Low values learn what sets each document apart, and high ones only the broadest themes. A large
# collection has evidence for finer distinctions, so the temperature falls from this size on.
TEMPERATURES, COOLING_FROM = (0.2, 0.5), 12_000
# The size of the SVD start, in first steps of AdaGrad: how much of the start survives.
START_SIZE = 1.3
# The most words in a half. Longer halves are matched too easily to teach anything.
HALF_WORDS = 30
# Training reads about this many words, in a number of epochs within these bounds.
TRAINING_WORDS, EPOCHS = 2_500_000, (5, 50)
# With fewer epochs than this, each is made in several steps.
MIN_STEPS = 50

# --- Character n-grams ---

# Their length, and the characters of each text that are read.
NGRAM_LENGTH, NGRAM_OPENING = 5, 400
# They add nothing once the median text has more different words than this.
NGRAM_MAX_WORDS = 30
# A collection whose words have more characters has less to gain, and would wait for seconds.
NGRAM_MAX_CHARACTERS = 2_000_000
# How far they move a document, beside its own vector at 1. Stock phrases mislead from 1 up.
NGRAM_WEIGHT = 0.6
# Added to an n-gram's document count, to shrink the weight of rare ones.
NGRAM_SHRINKAGE = 2

# --- Proper names ---

# Names are looked for in texts that have about this many document-word pairs in all.
NAME_ENTRIES = 80_000
# A name is capitalised in mid-sentence in this share of its documents. Many writers use lower case.
CAPITALISED = 0.2
# If the names would make more than this share of the words, capitals say nothing of them.
MAX_NAMES = 0.2
# Only names in this many documents, and this share of them, are judged. Rarer ones make no topic,
# and may be all that marks a rare theme.
NAME_DOCUMENTS, NAME_DOCUMENT_SHARE = 15, 0.005
# A name is muted up to the first topicality, which is measured without names, and is heeded in full
# from the second. Higher values also mute the places of news stories.
NAME_TOPICALITIES = (0.4, 0.6)
# What is left of a muted name's weight, so that a text with nothing else still has a place.
MUTED_NAME = 0.1

# --- Teachers ---

# The tokens that an encoder reads by default: about 15 seconds of MiniLM on two cores.
ENCODER_BUDGET = 180_000
# The lengths to which texts may be cut. Many short openings teach more than few long ones.
OPENING_TOKENS = (40, 64, 96, 128)
# Texts are word lists if this share of their adjacent words are in order. In prose it is a half.
SORTED_SHARE = 0.9
# If not every text can be read, this share of the budget goes to those whose words were not.
UNCOVERED_SHARE = 1 / 3
# Only words of this many documents count there. Rarer ones are mostly names and misspellings.
RECURRING = 5
# The teachers' weights, where the collection's own vectors have 1. That of correlations is low,
# because those from another field can mislead.
ENCODER_WEIGHT, CORRELATION_WEIGHT = 3.0, 0.8
# For the shortest texts, a teacher weighs this many times as much again.
SHORT_TEACHING = 2.0
# The principal axes that are kept of a teacher's vectors. The saved table grows with them.
TAUGHT_DIMENSIONS = 128
# The ridge penalty, and the steps of its solver. A lower penalty learns single documents by heart.
RIDGE, RIDGE_STEPS = 0.15, 12
# The weight of a document's own outside vector, beside the table's for it at 1. It knows the stop
# words and the word order, but also the style, and the saved model cannot follow it.
DIRECT_WEIGHT = 3.0
# An encoder sets much store by a product's name. So a word that carries no theme in the collection
# is muted, by half of this power from this share of the documents up.
MUTING, MUTING_SHARE = 2.0, 0.1

# --- The documents' vectors ---

# The weight of the projected words, for median texts of these numbers of different words. They keep
# small themes sharp, but would gather the shortest texts around single words.
TEXT_LENGTHS, LITERAL_WEIGHTS = (6, 20, 50), (0.0, 0.35, 1.0)
# The most that they weigh at these numbers of documents. In a large collection the broad themes
# take all their directions, and a rare one is sharper without them.
MANY_DOCUMENTS, MAX_LITERAL_WEIGHTS = (15_000, 30_000), (1.0, 0.3)

# --- The test against chance ---

# A direction counts when its variance is this many times that of its rank in shuffled words.
ABOVE_CHANCE = 1.1
# In real text the variances sink gradually into chance. Where the weakest is still this many times
# above it, the directions that were found are all that there are.
CLEAR_GAP = 1.4
# They are also all when texts of this many words, this many for each direction, show no more.
AMPLE_WORDS, AMPLE_DOCUMENTS = 40, 80
# The directions that are tested, and those after the last real one that give the level of noise.
MAX_DIRECTIONS, NOISE_DIRECTIONS = 56, 5
# Words also go together if their pairs recur this many times as much as by chance, and this much
# more: about five pairs of rare words. Lower finds themes in noise.
RECURRENCE_RATIO, RECURRENCE_MARGIN = 2.0, 2.0
# The most pairs of words that are counted for this.
MAX_WORD_PAIRS = 2_000_000
# Documents are no mixtures if a usual theme has under this share of its links to others.
BORDER_LINKS = 0.02

# --- Neighbours ---

# The neighbours that make the groups. More would blur a theme of 20 documents.
CLOSE_NEIGHBOURS = 10
# The tree counts links to this many times as many, which reach beyond a family of paraphrases.
NEIGHBOURS_PER_CLOSE = 3
# A document in a dense place is near to many. This share of its closeness does not count.
HUB_PENALTY = 0.5
# Up to this many documents, comparing all pairs costs no more than the cells do.
ALL_PAIRS = 2500
# The documents of a usual k-means cell, and the cells that each one probes. More miss fewer.
CELL_SIZE, CELLS_PROBED = 100, 12
# The most candidates compared in one cell, which bounds the work if most documents are alike.
MAX_CELL = 2000
# The rounds of k-means, and the share of the documents in each. Cells need not be exact.
K_MEANS_ROUNDS, K_MEANS_SHARE = 2, 0.4

# --- Groups ---

# The documents of an average subtopic. Smaller ones keep more themes apart, but are more to read.
SUBTOPIC_SIZE = 20
# The documents of an average group, at most. Groups that are finer than subtopics must be merged
# into them, which costs rare themes more than it gains.
GROUP_SIZE = 22.5
# A small collection still gets this many groups, and each topic this many: the tree needs a choice.
MIN_GROUPS, GROUPS_PER_TOPIC = 20, 1.5
# The most groups, unless the topics need more. The tree's work grows with their square.
MAX_GROUPS = 1200
# Leiden's first resolution, for each group that is wanted.
RESOLUTION_PER_GROUP = 0.2
# The share by which the groups may be more than wanted. A closer fit takes more runs of Leiden.
SPARE_GROUPS = 0.15
# When a document chooses its group: the weight of its vector beside its words, for long texts
# without a teacher, and the rounds. Vectors alone would lose small themes in long texts.
VECTOR_WEIGHT, REASSIGN_ROUNDS = 0.2, 3
# Words are weighed again by broad themes: at least this many, of about this many groups each.
MIN_THEMES, GROUPS_PER_THEME = 8, 4

# --- Seeds ---

# Fewer documents of a seed than this make no group of their own.
MIN_SEED_GROUP = 5

# --- The tree ---

# The cost of a merge where only words are compared.
WORD_COST = MergeCost(1.0, 0.75, 0.0, 0.0, 0.2, -0.2, 0.28, 0.33)
# Fine merges go mostly by links, which join a family of paraphrases to its theme. Broad ones go
# mostly by words, which keep a small theme apart from a large one. Each cost holds at this number
# of branches, and changes into the next by equal steps in the logarithm of the number.
FINE_BRANCHES, BROAD_BRANCHES, LAST_BRANCHES = 50, 24, 12
# The last merges weigh size by this much less than the broad ones. Among twenty topics a very large
# one is a grab-bag, but among five it is what uneven themes call for.
LAST_SIZE_RELIEF = 0.75
# The costs for long and for short texts; other lengths get a blend. The weights are of the mean
# product, the word and the vector distance, links, size, the two cohesions, and blandness.
FINE_COSTS = (
    MergeCost(0.85, 0.45, 0.75, 1.2, 0.48, -0.1, 0.05, 0.0),
    MergeCost(-0.2, -0.2, 0.6, 1.35, 0.85, 0.3, 0.0, 0.0),
)
BROAD_COSTS = (
    MergeCost(1.8, 1.45, 0.4, 0.0, 0.95, -0.6, 0.6, 0.45),
    MergeCost(0.35, 0.1, 1.15, 0.45, 0.65, -0.65, 0.35, 0.6),
)
# Two branches are twins from these cosines between their words and between their vectors. Among the
# last `FINE_BRANCHES` they merge first, however large. Lower values let a grab-bag grow.
TWIN_COSINES = (0.55, 0.75)

# --- The number of topics under "auto" ---

# Branches are one theme from this cosine between their words up.
SAME_THEME = 0.55
# Only the last this many merges are judged so. Earlier ones join scraps, unlike by chance.
JUDGED_MERGES = 60
# The first cut has at most this many topics for each root of the number of documents. A coarser one
# mixes small subjects, and a finer one leaves more topics to read.
TOPICS_PER_ROOT = 0.7
# A topic stays if the share of its close links that stay inside exceeds its cosine with every other
# topic by this much. Lower leaves two wordings of one subject apart, and higher joins two subjects.
CLEAR_BORDER = 0.2
# The most topics. More are a list that nobody reads.
MAX_AUTO_TOPICS = 50
# A topic is given up if its documents are under this part of its summed shares. For a true theme,
# however small, the two are about equal. Higher also gives up broad themes that go with others.
EMPTIED = 0.2

# --- The topics' borders ---

# For a given number of topics, borders are first drawn between this many parts for each. Their last
# merges then owe less to the luck of the groups. With more parts, a grab-bag forms more often.
PARTS_PER_TOPIC = 1.35
# The rounds in which documents choose their topic. More change next to nothing.
BORDER_ROUNDS = 4
# The weight of the neighbours' votes beside the centroids, and the voters for each close neighbour.
# Centroids alone would even out the topics' sizes, and votes alone let large topics swallow small.
VOTE_WEIGHT, VOTERS_PER_CLOSE = 0.3, 1.5
# A document stays in its group if this share of its close neighbours are there, and this share of
# the links to the group come from inside. Lower keeps more rare themes whole, and more of the luck.
ANCHORED, ISOLATED = 0.3, 0.5

# --- Inner topics ---

# The most inner topics, and the most inner topics x words. Memory and `transform` grow with them.
MAX_INNER, MAX_INNER_CELLS = 600, 16_000_000
# There is always room for this many more inner topics than topics.
SPARE_INNER = 80
# The EM passes that fit their words, and the updates of a document's shares in each. More passes
# fit the words a little better, and let small themes drift.
EM_PASSES, EM_UPDATES = 1, 3
# For documents that are mixtures of a few topics, EM runs until it converges.
MIXED_PASSES, MIXED_TOLERANCE = 100, 1e-4
# The share by which a random start must lower the perplexity to be preferred. A margin is needed
# because losing a rare topic hardly raises the perplexity.
FREE_MARGIN = 0.005
# Pseudo-counts for each word of an inner topic, and a document's as a share of its length.
WORD_SMOOTHING = 0.01
DOCUMENT_SMOOTHING = 0.02
# The share of a seed topic's counts that is added to its seed words in every pass.
SEED_STRENGTH = 0.05
# The EM updates of a document's shares. More move no document, and cost as much more.
INFERENCE_UPDATES = 5
# The share of the shortest texts that is assigned by meaning, and the words at which that halves.
# More would blur the shares of a text that has several topics.
MEANING_SHARE, MEANING_WORDS = 0.7, 30
# Cosines with the centroids are multiplied by this before the softmax. Lower favours large topics.
MEANING_SHARPNESS = 15
# Damping makes a topic's first words its own, and costs it some fit to text. It fades out around
# this rank, since rarer words crowd nothing out.
DAMPING, FREQUENT_RANK = 2.0, 100

# --- The short list of subtopics that are easy to miss ---

# Its length, and the largest share of the subtopics that it may hold.
SHORT_LIST, SHORT_LIST_SHARE = 20, 0.25
# A subtopic with more than this share of the documents is hard to miss.
RARE_SHARE = 0.03
# One of fewer documents than this is more often a scrap than a theme.
MIN_LISTED = 8
# Subtopics are one family of paraphrases from this cosine between their vectors up.
FAMILY_COSINE = 0.9
# A family does not stand out if its words have this cosine with another's. Lower shortens the list.
ORDINARY_COSINE = 0.7
# Nor if they have this cosine with those of a family that stands out more.
REPEAT_COSINE = 0.4
# The weights of its distance from the nearest other, by words and by vectors; of the share of the
# links to it that come from inside; and of how varied its words are, unlike those of a thread.
ISOLATION_WEIGHTS = (1.0, 2.0, 2.0, 1.0)

# --- Themes of stated sizes, for `TopicSizes` ---

# The first splits come from this many groupings, each merged with each of these weights of size.
SIZED_GROUPINGS, SIZED_WEIGHTS = 3, (0.0, 0.25, 0.5)
# The groups of one grouping, over the root of the number of documents.
SIZED_GROUPS = 0.9
# The fewest and most changes to try on the best split, and the documents x topics cells that they
# may cost in all. Most of the gain comes in the first 30.
SIZED_TRIALS, SIZED_CELLS = (8, 120), 10_000_000
# More rounds of votes and longer walks move borders further, and wash small themes out.
SIZED_ROUNDS, SIZED_HOPS = 3, 3
# The weight of a theme's centroid beside the neighbours' votes. It places documents with no votes.
SIZED_CENTROID = 0.1
# How strongly a trial favours isolated branches, and those of the right size. Lower explores more.
SIZED_ISOLATION, SIZED_MISFIT = 6, 3
