judged_program(judge-check USES checker)
