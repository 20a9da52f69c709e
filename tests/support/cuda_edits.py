"""A CUDA source and its header, and random edits to them that always compile."""

import copy
import re
from string import Template

# Each $name is one of the choices below. A line of ~ is a gap, where edits insert text.
HEADER = r"""#pragma once
#include <cassert>
#include <cstdio>
$include
~
#define SCALE $device_macro
#define HOST_LIMIT $host_macro
#define MIX(x, y) $mix_macro
~
$pack
struct State { $padding float u; int w; };
#pragma pack()
struct Options { int blocks = $host_default; $host_field };
~
inline int host_helper(int $host_name) { return $host_name * $host_factor + HOST_LIMIT; }
~
$inlining __device__ State advance(State s, const float *$header_restrict z)
{
    s.u += *z * $header_constant;
    s.w += $header_line;
    return s;
}
~
template <int N> __global__ void used_kernel(float *out) { out[threadIdx.x] = N * $used_constant; }
template <int N> __global__ void unused_kernel(float *out) { *out = N * $unused_constant; }
~
__host__ __device__ inline int on_both_sides(int x)
{
#if !defined(__CUDA_ARCH__)
    return x + $host_side;
#elif __CUDA_ARCH__ >= 900
    return x * $new_arch;
#else
    return x - $old_arch;
#endif
}
~
"""

SOURCE = r"""#include "shared.cuh"
~
__constant__ int table[4] = {1, 2, $table_entry, 4};
static __device__ float bias = $device_data;
const char *host_text = $host_text;
~
namespace {
__global__ void $private_kernel(int *p)
{
    const char *text = $device_text;
    p[1] = text[*p & 15];
    $assertion
}
}
~
template <class F> __global__ void apply(F f, int *p) { *p = f(*p); }
~
__global__ void $bounds main_kernel(int *p, float *q, const float *$restrict r, int n)
{
    __shared__ float $shared_name[32];
    int a = p[0], b = p[1], local[4] = {};
    float x = q[0], $local_name = q[1];
    State s{};
    auto twice = [&](auto v) { auto kept = v + v; return kept $generic_lambda; };
$unroll
    for (int i = threadIdx.x; i < n; i += 32) {
        $shared_name[i & 31] = $local_name;
        __syncthreads();
        x -= $shared_name[a & 31] * SCALE;
        $statement_1
        $statement_2
        $statement_3
        $assembly
        s = advance(s, r + i);
    }
    *p = MIX(a, b) + s.w + local[1] + table[n & 3] + on_both_sides(twice(a)) + $line;
    *q = twice(x) + $local_name + s.u + bias + sizeof(State);
    $warning
}
~
int launch(int *p, float *q, int n)
{
    Options options;
    $host_statement
    $host_lambda
    main_kernel<<<options.blocks, $threads>>>(p, q, q + n, host_helper(n));
    $private_kernel<<<1, 1>>>(p);
    used_kernel<$instance><<<1, 32>>>(q);
    apply<<<1, 1>>>([=] __device__(int v) { return $device_lambda; }, p);
    return on_both_sides(n) + $host_line;
}
~
"""

# In a choice, # stands for a random number unless it begins a directive.
NUMBER, FRACTION = ["#"], ["#.5f"]
STATEMENTS = [
    "a = (a && b) ? a : n + #;",
    "for (int j = 0; j < 4; j++) { x += r[j] * #; local[j] += a; }",
    "if (a > b) { x = #.0f / x; b ^= a; } else { q[i + 1] = x; }",
    "{ float2 v = ((float2 *)q)[i]; x += v.x * v.y + #; }",
    "local[a & 3] = b + #; b += local[i & 3];",
    "atomicAdd(p + #, a);",
    "a += __shfl_xor_sync(0xffffffff, b, 1) * #;",
    "x = fmaf(sqrtf(x), r[i], expf(r[#]));",
    "switch (a & 3) { case 0: b += #; break; case 1: b *= 3; break; default: b--; }",
    'if (a == #) printf("%d\\n", b);',
]
RAW_STRINGS = [
    '"plain text, long enough: #"',
    'R"(one line of text: #)"',
    'R"(two\nlines of text, here)"',
    'R"(two\n\nlines of text, here)"',
    'R"(two \nlines of text, here)"',
    'R"end(a )" inside\n# 7 "marker.h"\n#)end"',
    '(const char *)u8R"(// no comment\n/* nor this */ #)"',
]
LINES = ["1", "2", "3", "__LINE__", "__builtin_LINE()"]
RESTRICT = ["", "__restrict__"]

# kind of edit: {name: choices}. A source starts with the first of each.
CHOICES = {
    "host code": {
        "host_default": NUMBER,
        "host_factor": NUMBER,
        "host_side": NUMBER,
        "threads": NUMBER,
        "host_field": ["", "long extra = #;", "bool fast = true;\nchar tag = 'x';"],
        "host_statement": ["", "options.blocks += #;", 'if (n > #)\n        puts("large");'],
    },
    "device code": {
        **dict.fromkeys(["statement_1", "statement_2", "statement_3"], STATEMENTS),
        **dict.fromkeys(["header_constant", "used_constant"], FRACTION),
        "instance": NUMBER,
    },
    "unused kernel": {"unused_constant": FRACTION},
    "device data": {"table_entry": NUMBER, "device_data": FRACTION, "padding": ["", "char c;"]},
    "rename": {
        "host_name": ["count", "count_#"],
        "local_name": ["y", "y_#"],
        "shared_name": ["tile", "tile_#"],
        "private_kernel": ["hidden", "hidden_#"],
    },
    "macro": {
        "device_macro": FRACTION,
        "host_macro": NUMBER,
        "mix_macro": ["((x) + (y))", "((x) ^ \\\n (y))", "((y) + (x))", "((x) * # - (y))"],
    },
    "architecture": {"new_arch": NUMBER, "old_arch": NUMBER},
    "raw string": {"device_text": RAW_STRINGS, "host_text": RAW_STRINGS},
    "lambda": {
        "device_lambda": ["v + #", "v * n", "v * n + #"],
        "generic_lambda": ["", "+ #", "\n* v"],
        "host_lambda": ["", "n = [](auto v) { return v + #; }(n);"],
    },
    "pragma": {
        "unroll": ["", "#pragma unroll 1", "#pragma unroll 2", '_Pragma("unroll 3")'],
        "pack": ["", "#pragma pack(1)"],
    },
    "attribute": {
        "inlining": ["inline", "__forceinline__", "static __noinline__"],
        "bounds": ["", "__launch_bounds__(64)", "__launch_bounds__(256, 2)"],
    },
    "restrict": {"restrict": RESTRICT, "header_restrict": RESTRICT},
    "assembly": {
        "assembly": [
            "",
            'asm("add.s32 %0, %0, #;" : "+r"(a));',
            'asm volatile("add.s32 %0, %0, #;" : "+r"(a) : : "memory");',
            'asm(R"({\n.reg .s32 t;\nmul.lo.s32 t, %0, #;\n\nmov.s32 %0, t;\n})" : "+r"(b));',
        ]
    },
    "line number": {"line": LINES, "header_line": LINES, "host_line": LINES},
    "assert": {"assertion": ["", "p[2] = 0;", "assert(*p != #);", "assert(*p\n< #);"]},
    "include": {"include": ["", "#include <cstdint>", "#include <utility>", "#include <string>"]},
    "warning": {"warning": ["", ";", "(void)n;", "{}", "int unused_#;"]},
}

# kind of edit: what it may put in a gap. @ stands for a number that is used only once.
INSERTIONS = {
    "comment": ["// note #", "/* a note\n   of two lines, # */", '// R"( is no string here'],
    "blank lines": ["", "\n\n", "\n" * 40, "\n" * 4100],
    "host declaration": [
        "int declared_@(int);",
        "inline int defined_@(int v) { return v + #; }",
        "struct Record_@ {\n    int field = #;\n};",
        "enum Mode_@ { FAST_@, SLOW_@ };",
    ],
}

# Edits that leave the device code alone are the ones that put reuse to the test.
KINDS = [*CHOICES, *INSERTIONS, "undo", *["host code", "host declaration"] * 4]


class EditedSource:
    def __init__(self, random):
        self._random = random
        self._history = []
        self._serial = 0
        first = {n: choices[0] for group in CHOICES.values() for n, choices in group.items()}
        first.update({f"statement_{i}": random.choice(STATEMENTS) for i in (1, 2, 3)})
        self._state = {
            "values": {name: self._with_numbers(text) for name, text in first.items()},
            "gaps": [[] for _ in re.findall("^~$", HEADER + SOURCE, re.M)],
        }

    def files(self):
        """The header's text and the source's."""
        gaps = iter(self._state["gaps"])

        def render(template):
            text = re.sub("^~$", lambda _: "\n".join(next(gaps)), template, flags=re.M)
            return Template(text).substitute(self._state["values"])

        return render(HEADER), render(SOURCE)

    def edit(self):
        """Makes one edit that changes the text, and returns its kind."""
        before = self.files()
        self._history.append(copy.deepcopy(self._state))
        while self.files() == before:
            kind = self._random.choice(KINDS)
            self.apply(kind)
        return kind

    def apply(self, kind):
        choose = self._random.choice
        if kind == "undo":
            self._state = copy.deepcopy(choose(self._history))
        elif kind in INSERTIONS:
            self._serial += 1
            text = self._with_numbers(choose(INSERTIONS[kind])).replace("@", str(self._serial))
            choose(self._state["gaps"]).append(text)
        else:
            name, choices = choose(list(CHOICES[kind].items()))
            self._state["values"][name] = self._with_numbers(choose(choices))

    def _with_numbers(self, text):
        return re.sub(r"#(?![a-z]| \d)", lambda _: str(self._random.randint(2, 99)), text)
