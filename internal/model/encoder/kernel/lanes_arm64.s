//go:build !purego

#include "textflag.h"
#include "neon_arm64.h"

// These follow their twins in plain.go, four lanes at a time. Softmax and addNorm go down
// the rows once for each quarter of a Row: R0 is its start, R1 the offset past the last
// row, R2 the place and R3 where the place stops.

#define FIRST \
	MOVD R0, R2; \
	ADD  R1, R0, R3

#define NEXT(label) \
	ADD $64, R2; \
	CMP R3, R2; \
	BLO label

#define NEXT_QUARTER \
	ADD  $16, R0; \
	SUBS $1, R4; \
	BNE  quarter

// V16 to V21 are exp2Terms, so V21 is 1.
#define EXP2_TERMS \
	MOVD    $·exp2Terms(SB), R9; \
	VLD4R.P 16(R9), [V16.S4, V17.S4, V18.S4, V19.S4]; \
	VLD2R   (R9), [V20.S4, V21.S4]

// next = p·x + term
#define HORNER(next, p, x, term) \
	VMOV  term.B16, next.B16; \
	VFMLA x.S4, p.S4, next.S4

// V1 = 2^V0. It uses V2 and V3.
#define EXP2 \
	FRINTN4(3, 0); \
	FSUB4(0, 0, 3); \
	HORNER(V1, V16, V0, V17); \
	HORNER(V2, V1, V0, V18); \
	HORNER(V1, V2, V0, V19); \
	HORNER(V2, V1, V0, V20); \
	HORNER(V1, V2, V0, V21); \
	FCVTNS4(3, 3); \
	VSHL $23, V3.S4, V3.S4; \
	VADD V3.S4, V1.S4, V1.S4

TEXT ·gelu(SB), NOSPLIT, $0-16
	MOVD    x+0(FP), R0
	MOVD    rows+8(FP), R1
	LSL     $2, R1
	EXP2_TERMS
	MOVD    $·tailTerms(SB), R9
	VLD4R.P 16(R9), [V22.S4, V23.S4, V24.S4, V25.S4]
	VLD3R   (R9), [V26.S4, V27.S4, V28.S4]
	MOVD    $·tailEnd(SB), R9
	VLD1R   (R9), [V29.S4]
	VMOVI   $0, V30.B16

four:
	FMOVQ   (R0), F4
	FABS4(5, 4)
	FMIN4(5, 5, 29)
	HORNER(V1, V22, V5, V23)
	HORNER(V0, V1, V5, V24)
	HORNER(V1, V0, V5, V25)
	HORNER(V0, V1, V5, V26)
	HORNER(V1, V0, V5, V27)
	HORNER(V0, V1, V5, V28)
	EXP2
	FMAX4(4, 4, 30)
	VFMLS   V1.S4, V5.S4, V4.S4
	FMOVQ.P F4, 16(R0)
	SUBS    $1, R1
	BNE     four
	RET

TEXT ·softmax(SB), NOSPLIT, $0-20
	MOVD  x+0(FP), R0
	MOVD  rows+8(FP), R1
	FMOVS scale+16(FP), F22
	VDUP  V22.S[0], V22.S4
	MOVD  $·leastPower(SB), R9
	VLD1R (R9), [V23.S4]
	EXP2_TERMS
	LSL   $6, R1
	MOVD  $4, R4

quarter:
	FMOVQ (R0), F4
	VMOVI $0, V5.B16
	FIRST

top:
	FMOVQ (R2), F0
	FMAX4(4, 4, 0)
	NEXT(top)
	FIRST

power:
	FMOVQ (R2), F0
	FSUB4(0, 0, 4)
	FMUL4(0, 0, 22)
	FMAX4(0, 0, 23)
	EXP2
	FADD4(5, 5, 1)
	FMOVQ F1, (R2)
	NEXT(power)
	FDIV4(5, 21, 5)
	FIRST

divide:
	FMOVQ (R2), F0
	FMUL4(0, 0, 5)
	FMOVQ F0, (R2)
	NEXT(divide)
	NEXT_QUARTER
	RET

TEXT ·addNorm(SB), NOSPLIT, $0-48
	MOVD  x+0(FP), R0
	MOVD  add+8(FP), R5
	MOVD  rows+16(FP), R1
	FMOVS share+40(FP), F22
	FMOVS epsilon+44(FP), F23
	FMOVS $1.0, F21
	VDUP  V21.S[0], V21.S4
	VDUP  V22.S[0], V22.S4
	VDUP  V23.S[0], V23.S4
	SUB   R0, R5 // from x to add
	LSL   $6, R1
	MOVD  $4, R4

quarter:
	MOVD  gain+24(FP), R6
	MOVD  bias+32(FP), R7
	VMOVI $0, V4.B16
	VMOVI $0, V5.B16
	FIRST

mean:
	ADD   R5, R2, R8
	FMOVQ (R2), F0
	FMOVQ (R8), F1
	FADD4(0, 0, 1)
	FADD4(4, 4, 0)
	FMOVQ F0, (R2)
	NEXT(mean)
	FMUL4(4, 4, 22)
	FIRST

variance:
	FMOVQ (R2), F0
	FSUB4(0, 0, 4)
	VFMLA V0.S4, V0.S4, V5.S4
	FMOVQ F0, (R2)
	NEXT(variance)
	FMUL4(5, 5, 22)
	FADD4(5, 5, 23)
	FSQRT4(5, 5)
	FDIV4(5, 21, 5)
	FIRST

scale:
	FMOVQ   (R2), F0
	VLD1R.P 4(R6), [V1.S4]
	VLD1R.P 4(R7), [V2.S4]
	FMUL4(0, 0, 5)
	VFMLA   V1.S4, V0.S4, V2.S4
	FMOVQ   F2, (R2)
	NEXT(scale)
	NEXT_QUARTER
	RET
