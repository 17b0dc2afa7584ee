/* The flags of the ICPC default output validator. */
#include <string.h>

#include "checker/compare.h"
#include "checker/scan.h"

static struct span whole(const char *text)
{
    return (struct span){text, strlen(text)};
}

/* value is NULL where the flags end. */
static bool parse_tolerance(const char *flag, const char *value, bool strict,
                            struct compare_options *options, struct check_reason *why)
{
    bool both = strcmp(flag, "float_tolerance") == 0;
    bool absolute = both || strcmp(flag, "float_absolute_tolerance") == 0;
    bool relative = both || strcmp(flag, "float_relative_tolerance") == 0;
    if (!absolute && !relative) {
        check_wrong(why,
                    "unknown validator flag %s; expected case_sensitive, space_change_sensitive, "
                    "float_tolerance, float_absolute_tolerance or float_relative_tolerance",
                    check_quote(whole(flag)).text);
        return false;
    }
    double tolerance;
    if (!value || !scan_real(whole(value), &tolerance) || (strict && tolerance < 0)) {
        check_wrong(why, "%s: expected a tolerance such as 1e-6, found %s", flag,
                    value ? check_quote(whole(value)).text : "nothing");
        return false;
    }
    if (strict && ((absolute && options->has_absolute) || (relative && options->has_relative))) {
        check_wrong(why, "%s sets a tolerance that is already set", flag);
        return false;
    }
    /* Legacy packages turn a tolerance off with a negative one. */
    if (absolute) {
        options->has_absolute = tolerance >= 0;
        options->absolute = tolerance;
    }
    if (relative) {
        options->has_relative = tolerance >= 0;
        options->relative = tolerance;
    }
    return true;
}

bool compare_parse_icpc_flags(const char *const *flags, bool strict,
                              struct compare_options *ret_options, struct check_reason *why)
{
    struct compare_options options = {.ignore_case = true, .unforgiving = true};
    for (; flags && *flags; flags++) {
        if (strcmp(*flags, "case_sensitive") == 0)
            options.ignore_case = false;
        else if (strcmp(*flags, "space_change_sensitive") == 0)
            options.space_sensitive = true;
        else if (parse_tolerance(flags[0], flags[1], strict, &options, why))
            flags++;
        else
            return false;
    }
    *ret_options = options;
    return true;
}
