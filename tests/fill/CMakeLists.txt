add_executable(fill-state fill_state.c)
target_link_libraries(fill-state PRIVATE store)
