# Static, because a program's peak memory starts at its spawner's, and this halves that.
judged_program(judge-box INTERNAL USES seccomp Threads::Threads)
target_link_options(judge-box PRIVATE -static-pie)
target_sources(judge-box PRIVATE ../protocol.c ../fail.c)
target_include_directories(judge-box PRIVATE ${PROJECT_BINARY_DIR}/include/sandbox)

# AddressSanitizer would add to that peak, and make calls that the filter
# refuses. UndefinedBehaviorSanitizer stays, trapping instead of loading its runtime.
if(JUDGED_SANITIZE)
    target_compile_options(judge-box PRIVATE -fno-sanitize=address
                                             -fsanitize-undefined-trap-on-error)
    target_link_options(judge-box PRIVATE -fno-sanitize=all)
endif()
