judged_program(judge-worker USES remote pool catalog sandbox PACKAGES libsystemd)
