#include "unit.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>

#include "base/fd.h"
#include "model/language.h"

static void add(struct language_set *set, const char *id, const char *extensions)
{
    struct language *language = language_new(id);
    g_strfreev(language->extensions);
    language->extensions = g_strsplit(extensions, " ", 0);
    g_ptr_array_add(set->languages, language);
}

static int make_set(void **state)
{
    struct language_set *set = *state = language_set_new();
    add(set, LANGUAGE_BINARY, "");
    add(set, "cpp", ".cpp .C");
    add(set, "c", ".c");
    add(set, "python3", ".py");
    return 0;
}

static int free_set(void **state)
{
    language_set_free(*state);
    return 0;
}

/* expected is a language's id, or part of the refusal. */
static void check(void **state, const char *name, const void *head, size_t size,
                  const char *expected)
{
    const struct language *language;
    struct error err;
    if (language_detect(*state, name, head, size, &language, &err) == 0)
        assert_string_equal(language->id, expected);
    else if (!strstr(err.message, expected) || language_find(*state, expected))
        fail_msg("%s: expected \"%s\", found \"%s\"", name, expected, err.message);
}
#define check_text(name, text, expected) check(state, name, text, sizeof(text) - 1, expected)

static void source_goes_by_its_extension(void **state)
{
    check_text("a.c", "x", "c");
    check_text("a.C", "x", "cpp");
    check_text("A.CPP", "x", "cpp");
    check_text("a.c.py ", "x", "python3");
    check_text("a.py", "MZ = 3\n", "python3");
    check_text("a.cpp.txt", "x", "unknown extension \".txt\"; known ones are .cpp .c .py");
    check_text("a.\033[2J", "x", "unknown extension \".\\");
    check_text("solve", "#!/bin/sh\n", "no extension");
}

static void foreign_files_are_named(void **state)
{
    check_text("a.c", "", "empty");
    check_text("a.exe", "MZ\x90\0", "Windows executable");
    check_text("a.cpp", "MZ\x90\0", "Windows executable");
    check_text("a.out", "\xcf\xfa\xed\xfe\x0c\0", "Mach-O");
    check_text("Main.class", "\xca\xfe\xba\xbe\0\0", "Java class");
    check_text("a.py", "\xff\xfep\0r\0", "UTF-16");
    check_text("a.out", "\177ELF", "truncated");
}

static void only_this_hosts_executables_are_binaries(void **state)
{
    Elf64_Ehdr own, header;
    cleanup_close int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    assert_int_equal(fd_read_at(fd, &own, sizeof own, 0), sizeof own);
    check(state, "a.py", &own, sizeof own, LANGUAGE_BINARY);

    header = own, header.e_machine = EM_ARM;
    check(state, "a.out", &header, sizeof header, "is for 32-bit ARM");
    header = own, header.e_ident[EI_CLASS] = ELFCLASS32;
    check(state, "a.out", &header, sizeof header, "is for a 32-bit system");
    header = own, header.e_type = ET_REL;
    check(state, "a.o", &header, sizeof header, "object file");
    header = own, header.e_entry = 0;
    check(state, "a.so", &header, sizeof header, "library");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(source_goes_by_its_extension),
        cmocka_unit_test(foreign_files_are_named),
        cmocka_unit_test(only_this_hosts_executables_are_binaries),
    };
    return cmocka_run_group_tests(tests, make_set, free_set);
}
