judged_program(judge-web USES web)
