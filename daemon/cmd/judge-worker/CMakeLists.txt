judged_program(judge-worker USES remote pool catalog toolchain PACKAGES libsystemd)
