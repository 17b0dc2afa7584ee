add_executable(bare bare.c)
