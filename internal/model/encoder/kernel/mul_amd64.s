//go:build !purego

#include "textflag.h"

// Both tiles keep row r's sums in Y(r) and, for the second half of the lanes, Y(r+6).
//
//	SI, R8  rows 0 and 3 of the matrix    DX  its stride in bytes
//	BX      the panel                     CX  the columns left
//	R9      the next tile's rows, which are fetched ahead

#define BEGIN \
	SHLQ $2, DX; \
	LEAQ (DX)(DX*2), R9; \
	LEAQ (SI)(R9*1), R8; \
	ADDQ R8, R9; \
	VBROADCASTSS 0(AX), Y0; \
	VBROADCASTSS 4(AX), Y1; \
	VBROADCASTSS 8(AX), Y2; \
	VBROADCASTSS 12(AX), Y3; \
	VBROADCASTSS 16(AX), Y4; \
	VBROADCASTSS 20(AX), Y5

#define ADVANCE(columns) \
	ADDQ $(4*columns), SI; \
	ADDQ $(4*columns), R8; \
	ADDQ $(64*columns), BX; \
	SUBQ $columns, CX

// Four columns of six rows are 96 bytes.
#define PREFETCH \
	PREFETCHT0 (R9); \
	PREFETCHT0 48(R9); \
	ADDQ $96, R9

#define STORE(r, low, high) \
	VMOVUPS low, (64*r)(DI); \
	VMOVUPS high, (64*r+32)(DI)

#define ROW(weight, low, high) \
	VBROADCASTSS weight, Y14; \
	VFMADD231PS Y12, Y14, low; \
	VFMADD231PS Y13, Y14, high

#define COLUMN(k) \
	VMOVUPS (64*k)(BX), Y12; \
	VMOVUPS (64*k+32)(BX), Y13; \
	ROW((4*k)(SI), Y0, Y6); \
	ROW((4*k)(SI)(DX*1), Y1, Y7); \
	ROW((4*k)(SI)(DX*2), Y2, Y8); \
	ROW((4*k)(R8), Y3, Y9); \
	ROW((4*k)(R8)(DX*1), Y4, Y10); \
	ROW((4*k)(R8)(DX*2), Y5, Y11)

#define HALF_ROW(weight, low) \
	VBROADCASTSS weight, Y14; \
	VFMADD231PS Y12, Y14, low

#define HALF_COLUMN(k) \
	VMOVUPS (64*k)(BX), Y12; \
	HALF_ROW((4*k)(SI), Y0); \
	HALF_ROW((4*k)(SI)(DX*1), Y1); \
	HALF_ROW((4*k)(SI)(DX*2), Y2); \
	HALF_ROW((4*k)(R8), Y3); \
	HALF_ROW((4*k)(R8)(DX*1), Y4); \
	HALF_ROW((4*k)(R8)(DX*2), Y5)

TEXT ·tile(SB), NOSPLIT, $0-48
	MOVQ dst+0(FP), DI
	MOVQ matrix+8(FP), SI
	MOVQ stride+16(FP), DX
	MOVQ src+24(FP), BX
	MOVQ depth+32(FP), CX
	MOVQ bias+40(FP), AX
	BEGIN
	VMOVAPS Y0, Y6
	VMOVAPS Y1, Y7
	VMOVAPS Y2, Y8
	VMOVAPS Y3, Y9
	VMOVAPS Y4, Y10
	VMOVAPS Y5, Y11

four:
	CMPQ CX, $4
	JLT  one
	PREFETCH
	COLUMN(0)
	COLUMN(1)
	COLUMN(2)
	COLUMN(3)
	ADVANCE(4)
	JMP  four

one:
	TESTQ CX, CX
	JZ    done
	COLUMN(0)
	ADVANCE(1)
	JMP   one

done:
	STORE(0, Y0, Y6)
	STORE(1, Y1, Y7)
	STORE(2, Y2, Y8)
	STORE(3, Y3, Y9)
	STORE(4, Y4, Y10)
	STORE(5, Y5, Y11)
	VZEROUPPER
	RET

TEXT ·halfTile(SB), NOSPLIT, $0-48
	MOVQ dst+0(FP), DI
	MOVQ matrix+8(FP), SI
	MOVQ stride+16(FP), DX
	MOVQ src+24(FP), BX
	MOVQ depth+32(FP), CX
	MOVQ bias+40(FP), AX
	BEGIN

four:
	CMPQ CX, $4
	JLT  one
	PREFETCH
	HALF_COLUMN(0)
	HALF_COLUMN(1)
	HALF_COLUMN(2)
	HALF_COLUMN(3)
	ADVANCE(4)
	JMP  four

one:
	TESTQ CX, CX
	JZ    done
	HALF_COLUMN(0)
	ADVANCE(1)
	JMP   one

done:
	VXORPS Y6, Y6, Y6
	STORE(0, Y0, Y6)
	STORE(1, Y1, Y6)
	STORE(2, Y2, Y6)
	STORE(3, Y3, Y6)
	STORE(4, Y4, Y6)
	STORE(5, Y5, Y6)
	VZEROUPPER
	RET

TEXT ·dots(SB), NOSPLIT, $0-48
	MOVQ query+0(FP), BX
	MOVQ length+8(FP), R8
	MOVQ matrix+16(FP), SI
	MOVQ stride+24(FP), DX
	MOVQ out+32(FP), DI
	MOVQ rows+40(FP), CX

row:
	VPXOR Y0, Y0, Y0
	XORQ  AX, AX

step:
	PREFETCHT0 2048(SI)(AX*1)
	VPMOVSXBW  (SI)(AX*1), Y1
	VPMOVSXBW  16(SI)(AX*1), Y2
	VPMOVSXBW  (BX)(AX*1), Y3
	VPMOVSXBW  16(BX)(AX*1), Y4
	VPMADDWD   Y3, Y1, Y1
	VPMADDWD   Y4, Y2, Y2
	VPADDD     Y2, Y1, Y1
	VPADDD     Y1, Y0, Y0
	ADDQ       $32, AX
	CMPQ       AX, R8
	JLT        step

	VEXTRACTI128 $1, Y0, X1
	VPADDD       X1, X0, X0
	VPSHUFD      $0x4e, X0, X1
	VPADDD       X1, X0, X0
	VPSHUFD      $0xb1, X0, X1
	VPADDD       X1, X0, X0
	VMOVD        X0, (DI)
	ADDQ         $4, DI
	ADDQ         DX, SI
	DECQ         CX
	JNZ          row
	VZEROUPPER
	RET
