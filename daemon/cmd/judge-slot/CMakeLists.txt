judged_program(judge-slot INTERNAL USES grade)
