judged_library(checker)
add_subdirectory(judge-check)
