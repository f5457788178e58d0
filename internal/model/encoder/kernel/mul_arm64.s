//go:build !purego

#include "textflag.h"
#include "neon_arm64.h"

// Both tiles keep row r's sums in V(4r) to V(4r+3), and four of its weights in V(24+r).
// V30 and V31 are half a Row of the panel.
//
//	R1, R6 to R10  the rows of the matrix    R3  the panel    R4  the columns left
//	R11            the next tile's rows, which are fetched ahead

#define BIAS(a, b, c, d) \
	VLD1R.P 4(R5), [a.S4]; \
	VMOV    a.B16, b.B16; \
	VMOV    a.B16, c.B16; \
	VMOV    a.B16, d.B16

#define BEGIN \
	ADD R2<<2, R1, R6; \
	ADD R2<<2, R6, R7; \
	ADD R2<<2, R7, R8; \
	ADD R2<<2, R8, R9; \
	ADD R2<<2, R9, R10; \
	ADD R2<<2, R10, R11; \
	BIAS(V0, V1, V2, V3); \
	BIAS(V4, V5, V6, V7); \
	BIAS(V8, V9, V10, V11); \
	BIAS(V12, V13, V14, V15); \
	BIAS(V16, V17, V18, V19); \
	BIAS(V20, V21, V22, V23)

#define WEIGHTS(move, bytes) \
	move bytes(R1), F24; \
	move bytes(R6), F25; \
	move bytes(R7), F26; \
	move bytes(R8), F27; \
	move bytes(R9), F28; \
	move bytes(R10), F29

// Four columns of six rows are 96 bytes.
#define PREFETCH \
	PRFM (R11), PLDL1KEEP; \
	PRFM 48(R11), PLDL1KEEP; \
	ADD  $96, R11

// HALF adds column k's share to two of each row's sums, and moves on in the panel.
#define HALF(k, sum, bytes) \
	FLDPQ.P bytes(R3), (F30, F31); \
	FMLA_LANE(sum+0, 30, 24, k); FMLA_LANE(sum+1, 31, 24, k); \
	FMLA_LANE(sum+4, 30, 25, k); FMLA_LANE(sum+5, 31, 25, k); \
	FMLA_LANE(sum+8, 30, 26, k); FMLA_LANE(sum+9, 31, 26, k); \
	FMLA_LANE(sum+12, 30, 27, k); FMLA_LANE(sum+13, 31, 27, k); \
	FMLA_LANE(sum+16, 30, 28, k); FMLA_LANE(sum+17, 31, 28, k); \
	FMLA_LANE(sum+20, 30, 29, k); FMLA_LANE(sum+21, 31, 29, k)

#define COLUMN(k) HALF(k, 0, 32); HALF(k, 2, 32)
#define HALF_COLUMN(k) HALF(k, 0, 64)

#define STORE_HALF(a, b) \
	VST1.P [a.S4, b.S4], 32(R0); \
	VST1.P [V30.S4, V31.S4], 32(R0)

TEXT ·tile(SB), NOSPLIT, $0-48
	MOVD dst+0(FP), R0
	MOVD matrix+8(FP), R1
	MOVD stride+16(FP), R2
	MOVD src+24(FP), R3
	MOVD depth+32(FP), R4
	MOVD bias+40(FP), R5
	BEGIN

four:
	CMP $4, R4
	BLT one
	PREFETCH
	WEIGHTS(FMOVQ.P, 16)
	COLUMN(0)
	COLUMN(1)
	COLUMN(2)
	COLUMN(3)
	SUB $4, R4
	B   four

one:
	CBZ R4, done
	WEIGHTS(FMOVS.P, 4)
	COLUMN(0)
	SUB $1, R4
	B   one

done:
	VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], 64(R0)
	VST1.P [V4.S4, V5.S4, V6.S4, V7.S4], 64(R0)
	VST1.P [V8.S4, V9.S4, V10.S4, V11.S4], 64(R0)
	VST1.P [V12.S4, V13.S4, V14.S4, V15.S4], 64(R0)
	VST1.P [V16.S4, V17.S4, V18.S4, V19.S4], 64(R0)
	VST1.P [V20.S4, V21.S4, V22.S4, V23.S4], 64(R0)
	RET

TEXT ·halfTile(SB), NOSPLIT, $0-48
	MOVD dst+0(FP), R0
	MOVD matrix+8(FP), R1
	MOVD stride+16(FP), R2
	MOVD src+24(FP), R3
	MOVD depth+32(FP), R4
	MOVD bias+40(FP), R5
	BEGIN

four:
	CMP $4, R4
	BLT one
	PREFETCH
	WEIGHTS(FMOVQ.P, 16)
	HALF_COLUMN(0)
	HALF_COLUMN(1)
	HALF_COLUMN(2)
	HALF_COLUMN(3)
	SUB $4, R4
	B   four

one:
	CBZ R4, done
	WEIGHTS(FMOVS.P, 4)
	HALF_COLUMN(0)
	SUB $1, R4
	B   one

done:
	VMOVI $0, V30.B16
	VMOVI $0, V31.B16
	STORE_HALF(V0, V1)
	STORE_HALF(V4, V5)
	STORE_HALF(V8, V9)
	STORE_HALF(V12, V13)
	STORE_HALF(V16, V17)
	STORE_HALF(V20, V21)
	RET

TEXT ·dots(SB), NOSPLIT, $0-48
	MOVD query+0(FP), R0
	MOVD length+8(FP), R1
	MOVD matrix+16(FP), R2
	MOVD stride+24(FP), R3
	MOVD out+32(FP), R4
	MOVD rows+40(FP), R5

row:
	MOVD  R0, R6
	MOVD  R1, R7
	MOVD  R2, R8
	VMOVI $0, V0.B16
	VMOVI $0, V1.B16
	VMOVI $0, V2.B16
	VMOVI $0, V3.B16

step:
	VLD1.P 32(R6), [V4.B16, V5.B16]
	VLD1.P 32(R8), [V6.B16, V7.B16]
	SMULL_LOW(16, 4, 6)
	SMULL_HIGH(17, 4, 6)
	SMULL_LOW(18, 5, 7)
	SMULL_HIGH(19, 5, 7)
	SADALP16(0, 16)
	SADALP16(1, 17)
	SADALP16(2, 18)
	SADALP16(3, 19)
	SUBS   $32, R7
	BNE    step

	VADD    V1.S4, V0.S4, V0.S4
	VADD    V3.S4, V2.S4, V2.S4
	VADD    V2.S4, V0.S4, V0.S4
	VADDV   V0.S4, V0
	FMOVS.P F0, 4(R4)
	ADD     R3, R2
	SUBS    $1, R5
	BNE     row
	RET
