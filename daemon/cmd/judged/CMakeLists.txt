judged_program(judged USES service)
