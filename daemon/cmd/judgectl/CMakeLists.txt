judged_program(judgectl USES catalog control grade setter store)
