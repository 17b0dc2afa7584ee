judged_library(sandbox)
add_subdirectory(init)
