judged_program(judge-box INTERNAL USES Threads::Threads PACKAGES libseccomp)
target_sources(judge-box PRIVATE ../channel.c ../fail.c)
target_include_directories(judge-box PRIVATE ${PROJECT_BINARY_DIR}/include/sandbox)

# A program inherits its spawner's peak memory and system-call filter, and AddressSanitizer would
# spoil both. UndefinedBehaviorSanitizer stays, trapping instead of loading its runtime.
if(JUDGED_SANITIZE)
    target_compile_options(judge-box PRIVATE -fno-sanitize=address
                                             -fsanitize-undefined-trap-on-error)
    target_link_options(judge-box PRIVATE -fno-sanitize=all)
endif()
