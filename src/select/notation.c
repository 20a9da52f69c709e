#include "select/notation.h"

#include <string.h>

bool notation_read_version(const char *text, CudaVersion *version)
{
    *version = (CudaVersion){0, 0};
    const char *rest = text_number(text, &version->major);
    return rest && (!*rest || (*rest == '.' && text_is_number(rest + 1, &version->minor)));
}

bool notation_read_cuda(const char *text, CudaReach *image)
{
    const char *cubin = text_after(text, "sm_");
    *image = (CudaReach){.code = cubin ? CUDA_CUBIN : CUDA_PTX};
    const char *rest =
        text_number(cubin ? cubin : text_after(text, "compute_"), &image->arch.number);
    if (rest && (*rest == 'a' || *rest == 'f'))
        image->arch.suffix = *rest++;
    return rest && *rest == '@' && notation_read_version(rest + 1, &image->driver);
}

static bool read_mode(const char *text, const char *feature, AmdMode *mode)
{
    const char *sign = text_after(text, feature);
    if (!sign || !(text_is(sign, "+") || text_is(sign, "-")))
        return false;
    *mode = *sign == '+' ? AMD_ON : AMD_OFF;
    return true;
}

bool notation_read_amd(Pool *pool, const char *text, AmdTarget *target)
{
    if (!text_after(text, "gfx"))
        return false;
    Texts parts = pool_split(pool, text, ":");
    *target = (AmdTarget){parts.items[0], AMD_ANY, AMD_ANY};
    for (size_t i = 1; i < parts.count; i++)
        if (!read_mode(parts.items[i], "sramecc", &target->sramecc) &&
            !read_mode(parts.items[i], "xnack", &target->xnack))
            return false;
    return strlen(target->processor) >= strlen("gfx900");
}

const char *notation_amd(Pool *pool, AmdTarget target)
{
    static const char *const sramecc[] = {"", "", ":sramecc-", ":sramecc+"};
    static const char *const xnack[] = {"", "", ":xnack-", ":xnack+"};
    return pool_format(pool, "%s%s%s", target.processor, sramecc[target.sramecc],
                       xnack[target.xnack]);
}

const char *notation_driver(Pool *pool, CudaVersion driver)
{
    unsigned branch = cuda_driver_branch(driver);
    return branch ? pool_format(pool, "%u (CUDA %u.%u)", branch, driver.major, driver.minor)
                  : pool_format(pool, "for CUDA %u.%u", driver.major, driver.minor);
}
