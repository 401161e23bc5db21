//go:build linux && amd64

#include "go_asm.h"
#include "funcdata.h"
#include "textflag.h"

// Go's tracebacks stop at a function that writes SP, which is right for a profile and fatal
// for the collector. So drive, which calls Go, does not, and it jumps to and from those that do.
// Jumps also keep each return beside its call, which the processor counts on to predict it.

// func drive(c *control, s *stack, fresh bool)
TEXT ·drive(SB), 0, $16-17
	NO_LOCAL_POINTERS
	MOVBLZX fresh+16(FP), AX

again:
	MOVQ c+0(FP), R15
	BYTE $0x4c; BYTE $0x8d; BYTE $0x1d; LONG $5 // lea r11, the instruction after the next
	JMP  enter<>(SB)

	MOVQ s+8(FP), AX
	MOVQ AX, 0(SP)
	CALL ·serve(SB)
	XORL AX, AX
	CMPB 8(SP), $0
	JNE  again
	RET

// enter runs the code with the control block in R15, and calls it if AX is not 0. It comes back to R11.
// Every register that the code can read gets a value from the control block, or zero.
TEXT enter<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ     R11, control_goPC(R15)
	MOVQ     SP, control_goSP(R15)
	MOVQ     BP, control_goBP(R15)
	MOVQ     control_memory(R15), CX
	RDGSBASEQ R11
	CMPQ     R11, CX
	JEQ      registers
	WRGSBASEQ CX

registers:
	MOVQ  (control_ints+0)(R15), R14
	MOVQ  (control_ints+8)(R15), R13
	MOVQ  (control_ints+16)(R15), BX
	MOVQ  (control_ints+24)(R15), SI
	MOVQ  (control_ints+32)(R15), DI
	MOVQ  (control_ints+40)(R15), R8
	MOVQ  (control_ints+48)(R15), R9
	MOVQ  (control_ints+56)(R15), R10
	MOVQ  (control_ints+64)(R15), R12
	MOVQ  (control_ints+72)(R15), BP
	MOVQ  (control_ints+80)(R15), DX
	MOVQ  (control_ints+88)(R15), CX
	MOVSD (control_floats+0)(R15), X0
	MOVSD (control_floats+8)(R15), X1
	MOVSD (control_floats+16)(R15), X2
	MOVSD (control_floats+24)(R15), X3
	MOVSD (control_floats+32)(R15), X4
	MOVSD (control_floats+40)(R15), X5
	MOVSD (control_floats+48)(R15), X6
	MOVSD (control_floats+56)(R15), X7
	XORPS X8, X8
	XORPS X9, X9
	XORPS X10, X10
	XORPS X11, X11
	XORPS X12, X12
	XORPS X13, X13
	XORPS X14, X14
	XORPS X15, X15
	MOVQ  control_sp(R15), SP
	TESTL AX, AX
	JNE   fresh
	CMPQ  control_pc(R15), $0
	JNE   jump
	XORL  R11, R11
	RET

jump:
	XORL R11, R11
	JMP  *control_pc(R15)

fresh:
	XORL AX, AX
	XORL R11, R11
	CALL *control_pc(R15)
	MOVQ $const_finished, AX
	JMP  leave<>(SB)

// exit is what a slot leads to until its function is compiled.
TEXT exit<>(SB), NOSPLIT|NOFRAME, $0
	MOVL AX, AX
	JMP  leave<>(SB)

TEXT leave<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ  AX, control_request(R15)
	MOVQ  R14, (control_ints+0)(R15)
	MOVQ  R13, (control_ints+8)(R15)
	MOVQ  BX, (control_ints+16)(R15)
	MOVQ  SI, (control_ints+24)(R15)
	MOVQ  DI, (control_ints+32)(R15)
	MOVQ  R8, (control_ints+40)(R15)
	MOVQ  R9, (control_ints+48)(R15)
	MOVQ  R10, (control_ints+56)(R15)
	MOVQ  R12, (control_ints+64)(R15)
	MOVQ  BP, (control_ints+72)(R15)
	MOVQ  DX, (control_ints+80)(R15)
	MOVQ  CX, (control_ints+88)(R15)
	MOVSD X0, (control_floats+0)(R15)
	MOVSD X1, (control_floats+8)(R15)
	MOVSD X2, (control_floats+16)(R15)
	MOVSD X3, (control_floats+24)(R15)
	MOVSD X4, (control_floats+32)(R15)
	MOVSD X5, (control_floats+40)(R15)
	MOVSD X6, (control_floats+48)(R15)
	MOVSD X7, (control_floats+56)(R15)
	MOVQ  SP, control_sp(R15)
	MOVQ  control_goSP(R15), SP
	MOVQ  control_goBP(R15), BP
	JMP   *control_goPC(R15)

// func exitAddress() uintptr
TEXT ·exitAddress(SB), NOSPLIT, $0-8
	LEAQ exit<>(SB), AX
	MOVQ AX, ret+0(FP)
	RET

// func hasLZCNT() bool
TEXT ·hasLZCNT(SB), NOSPLIT, $0-1
	MOVL  $0x80000001, AX
	CPUID
	BTL   $5, CX
	SETCS ret+0(FP)
	RET
