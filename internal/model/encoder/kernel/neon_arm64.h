// NEON instructions that Go's assembler lacks. Operands are register numbers, with the
// destination first. Those that start with F work on four float32.

#define OP(code, d, n, m) WORD $((code) | (m)<<16 | (n)<<5 | (d))

#define FADD4(d, n, m) OP(0x4e20d400, d, n, m)
#define FSUB4(d, n, m) OP(0x4ea0d400, d, n, m)
#define FMUL4(d, n, m) OP(0x6e20dc00, d, n, m)
#define FDIV4(d, n, m) OP(0x6e20fc00, d, n, m)
#define FMAX4(d, n, m) OP(0x4e20f400, d, n, m)
#define FMIN4(d, n, m) OP(0x4ea0f400, d, n, m)
#define FABS4(d, n)    OP(0x4ea0f800, d, n, 0)
#define FSQRT4(d, n)   OP(0x6ea1f800, d, n, 0)
#define FRINTN4(d, n)  OP(0x4e218800, d, n, 0)
#define FCVTNS4(d, n)  OP(0x4e21a800, d, n, 0)

// d += n · m[i]
#define FMLA_LANE(d, n, m, i) OP(0x4f801000 | ((i)&1)<<21 | ((i)>>1)<<11, d, n, m)

// The products of the low or the high eight int8, as int16; and their pairs added to int32.
#define SMULL_LOW(d, n, m)  OP(0x0e20c000, d, n, m)
#define SMULL_HIGH(d, n, m) OP(0x4e20c000, d, n, m)
#define SADALP16(d, n)      OP(0x4e606800, d, n, 0)
