judged_program(judge-unzip INTERNAL USES catalog PACKAGES libarchive)
