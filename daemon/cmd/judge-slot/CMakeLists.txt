if(EXISTS ${PROJECT_SOURCE_DIR}/daemon/format/problem_file.c)
    judged_program(judge-slot INTERNAL USES grade)
endif()
