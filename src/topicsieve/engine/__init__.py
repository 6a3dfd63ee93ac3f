"""The one EM loop and the one Gibbs loop, what they ask of regularizers, and where a pass runs."""
