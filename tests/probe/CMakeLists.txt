# Runs inside the sandbox, where a sanitizer's runtime would be measured along with it.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(probe ${sources})
target_link_libraries(probe Threads::Threads)
target_compile_options(probe PRIVATE -fno-sanitize=all)
target_link_options(probe PRIVATE -fno-sanitize=all)
