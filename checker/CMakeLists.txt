judged_library(checker)
