judged_program(judgectl USES control store)
