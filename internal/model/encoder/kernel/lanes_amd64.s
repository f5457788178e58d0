//go:build !purego

#include "textflag.h"

// These follow their twins in plain.go. A Row is two registers, which go through each
// step together. AX is the current row's offset, and CX the offset past the last.

#define LOAD(base, a, b) \
	VMOVUPS (base)(AX*1), a; \
	VMOVUPS 32(base)(AX*1), b

#define STORE(a, b) \
	VMOVUPS a, (DI)(AX*1); \
	VMOVUPS b, 32(DI)(AX*1)

#define NEXT(label) \
	ADDQ $64, AX; \
	CMPQ AX, CX; \
	JLT  label

// p = p·x + term
#define HORNER(term, x0, x1, p0, p1) \
	VBROADCASTSS term, Y15; \
	VFMADD213PS  Y15, x0, p0; \
	VFMADD213PS  Y15, x1, p1

// Y2, Y3 = 2^Y0, 2^Y1. It uses Y4 and Y5.
#define EXP2 \
	VROUNDPS $8, Y0, Y4; \
	VROUNDPS $8, Y1, Y5; \
	VSUBPS   Y4, Y0, Y0; \
	VSUBPS   Y5, Y1, Y1; \
	VBROADCASTSS ·exp2Terms+0(SB), Y2; \
	VMOVAPS  Y2, Y3; \
	HORNER(·exp2Terms+4(SB), Y0, Y1, Y2, Y3); \
	HORNER(·exp2Terms+8(SB), Y0, Y1, Y2, Y3); \
	HORNER(·exp2Terms+12(SB), Y0, Y1, Y2, Y3); \
	HORNER(·exp2Terms+16(SB), Y0, Y1, Y2, Y3); \
	HORNER(·exp2Terms+20(SB), Y0, Y1, Y2, Y3); \
	VCVTTPS2DQ Y4, Y4; \
	VCVTTPS2DQ Y5, Y5; \
	VPSLLD   $23, Y4, Y4; \
	VPSLLD   $23, Y5, Y5; \
	VPADDD   Y4, Y2, Y2; \
	VPADDD   Y5, Y3, Y3

// The last of exp2Terms is 1.
#define INVERT(a, b) \
	VBROADCASTSS ·exp2Terms+20(SB), Y15; \
	VDIVPS a, Y15, a; \
	VDIVPS b, Y15, b

TEXT ·gelu(SB), NOSPLIT, $0-16
	MOVQ         x+0(FP), DI
	MOVQ         rows+8(FP), CX
	SHLQ         $6, CX
	XORQ         AX, AX
	VXORPS       Y12, Y12, Y12
	VPCMPEQD     Y13, Y13, Y13
	VPSRLD       $1, Y13, Y13        // all bits but the sign
	VBROADCASTSS ·tailEnd(SB), Y14

row:
	LOAD(DI, Y6, Y7)
	VANDPS       Y13, Y6, Y8
	VANDPS       Y13, Y7, Y9
	VMINPS       Y14, Y8, Y8
	VMINPS       Y14, Y9, Y9
	VBROADCASTSS ·tailTerms+0(SB), Y0
	VMOVAPS      Y0, Y1
	HORNER(·tailTerms+4(SB), Y8, Y9, Y0, Y1)
	HORNER(·tailTerms+8(SB), Y8, Y9, Y0, Y1)
	HORNER(·tailTerms+12(SB), Y8, Y9, Y0, Y1)
	HORNER(·tailTerms+16(SB), Y8, Y9, Y0, Y1)
	HORNER(·tailTerms+20(SB), Y8, Y9, Y0, Y1)
	HORNER(·tailTerms+24(SB), Y8, Y9, Y0, Y1)
	EXP2
	VMAXPS       Y6, Y12, Y6         // In this order a NaN is kept.
	VMAXPS       Y7, Y12, Y7
	VFNMADD231PS Y2, Y8, Y6
	VFNMADD231PS Y3, Y9, Y7
	STORE(Y6, Y7)
	NEXT(row)
	VZEROUPPER
	RET

TEXT ·softmax(SB), NOSPLIT, $0-20
	MOVQ         x+0(FP), DI
	MOVQ         rows+8(FP), CX
	VBROADCASTSS scale+16(FP), Y13
	VBROADCASTSS ·leastPower(SB), Y14
	SHLQ         $6, CX
	XORQ         AX, AX
	LOAD(DI, Y6, Y7)

top:
	VMAXPS (DI)(AX*1), Y6, Y6
	VMAXPS 32(DI)(AX*1), Y7, Y7
	NEXT(top)
	XORQ   AX, AX
	VXORPS Y8, Y8, Y8
	VXORPS Y9, Y9, Y9

power:
	LOAD(DI, Y0, Y1)
	VSUBPS Y6, Y0, Y0
	VSUBPS Y7, Y1, Y1
	VMULPS Y13, Y0, Y0
	VMULPS Y13, Y1, Y1
	VMAXPS Y0, Y14, Y0
	VMAXPS Y1, Y14, Y1
	EXP2
	VADDPS Y2, Y8, Y8
	VADDPS Y3, Y9, Y9
	STORE(Y2, Y3)
	NEXT(power)
	XORQ   AX, AX
	INVERT(Y8, Y9)

divide:
	VMULPS (DI)(AX*1), Y8, Y0
	VMULPS 32(DI)(AX*1), Y9, Y1
	STORE(Y0, Y1)
	NEXT(divide)
	VZEROUPPER
	RET

TEXT ·addNorm(SB), NOSPLIT, $0-48
	MOVQ         x+0(FP), DI
	MOVQ         add+8(FP), SI
	MOVQ         rows+16(FP), CX
	MOVQ         gain+24(FP), R8
	MOVQ         bias+32(FP), R9
	VBROADCASTSS share+40(FP), Y13
	VBROADCASTSS epsilon+44(FP), Y14
	SHLQ         $6, CX
	XORQ         AX, AX
	VXORPS       Y6, Y6, Y6
	VXORPS       Y7, Y7, Y7

mean:
	LOAD(SI, Y0, Y1)
	VADDPS (DI)(AX*1), Y0, Y0
	VADDPS 32(DI)(AX*1), Y1, Y1
	VADDPS Y0, Y6, Y6
	VADDPS Y1, Y7, Y7
	STORE(Y0, Y1)
	NEXT(mean)
	XORQ   AX, AX
	VMULPS Y13, Y6, Y6
	VMULPS Y13, Y7, Y7
	VXORPS Y8, Y8, Y8
	VXORPS Y9, Y9, Y9

variance:
	LOAD(DI, Y0, Y1)
	VSUBPS      Y6, Y0, Y0
	VSUBPS      Y7, Y1, Y1
	VFMADD231PS Y0, Y0, Y8
	VFMADD231PS Y1, Y1, Y9
	STORE(Y0, Y1)
	NEXT(variance)
	XORQ        AX, AX
	VFMADD213PS Y14, Y13, Y8
	VFMADD213PS Y14, Y13, Y9
	VSQRTPS     Y8, Y8
	VSQRTPS     Y9, Y9
	INVERT(Y8, Y9)

scale:
	VMULPS       (DI)(AX*1), Y8, Y0
	VMULPS       32(DI)(AX*1), Y9, Y1
	VBROADCASTSS (R8), Y2
	HORNER((R9), Y2, Y2, Y0, Y1)
	STORE(Y0, Y1)
	ADDQ         $4, R8
	ADDQ         $4, R9
	NEXT(scale)
	VZEROUPPER
	RET
