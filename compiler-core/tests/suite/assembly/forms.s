# What random instructions do not cover. All of it stays in .text, to be compared byte for byte.
	.text
	.equ COUNT, 3
start:	sall %eax; sarq $1, %rdx; shrb %cl, (%rdi); roll (%rax); shldq %rax, %rdx
	imull $10, %eax; imulq $1000, %rbx, %rcx; imul %ecx
	xchgl %eax, %eax; xchgq %rax, %rbx; xchgl %ecx, %eax; xchgb (%rdi), %al; testl (%rdi), %esi
	movd %xmm0, %rax; movd %rax, %xmm9; movq (%r8), %xmm9; movq %xmm9, (%r8); movq %xmm0, %xmm1
	movq $0x80000000, %rax; movq $-1, %rax; movl $0xffffffff, %eax; movabsq $1, %rax
	addl $0xffffffff, %eax; addw $0xffff, %ax; addb $200, %al; andq $-129, %rax; cmpl $128, %ecx
	pushq $1; push $200; pushq (%rax); push 8(%rax); pop (%rax); pushw $1
	cltq; cltd; cqto; cwtl; cbtw; cdqe; leave; leaveq; ret; retq; ret $8; rep ret; ud2; int3; syscall
	movzbl %al, %eax; movzx %al, %eax; movsx %ecx, %rax; movslq (%rax), %rax; movsbw %al, %cx
	cmovnzl %eax, %ecx; cmovll %eax, %ecx; setnae %al; setcb (%rax); setpo %dl; bswapq %rax
	cmpltsd %xmm1, %xmm0; cmpunordps (%rax), %xmm2; vcmpgeps %ymm1, %ymm2, %ymm3
	cvtsi2sdl (%rax), %xmm0; cvtsi2sdq (%rax), %xmm0; cvttsd2siq %xmm0, %rax; cvttss2sil (%rax), %eax
	rep stosq; rep stosw; rep;movsq (%rsi), %es:(%rdi)
	repnz scasb; repe cmpsb; lodsl; stos %al, (%rdi); rep bsfl %eax, %eax
	lock xaddl %eax, (%rdi); lock incw (%rdi); notrack jmp *%rax; nopw 0(%rax,%rax,1)
	movq %fs:40, %rax; movl 16, %eax; movl (,%rax,4), %eax; movl (%rbp), %eax; movl (%r12,%r13,), %eax
	leal -1(%eax,%ecx,2), %eax; movl COUNT*4(%rax), %eax; movl (COUNT+1)(%rax,%rcx,COUNT+1), %eax
	leaq start(%rip), %rax; movl $7, data+4(%rip); leaq 5(%rip), %rax; cmpb $1, data(%rip)
	jmp *(%rax); jmpq *8(%rax,%rcx,8); call *%rax; callq *(%rax); call start
1:	jz 1f; jnc 1b; loop 1b; loopnz 1b; jrcxz 1f; jmp .; jmp start
1:	jmp 2f; .skip 127, 0x90
2:	jmp 3f; .skip 125, 0x90; jmp far_away
3:	.p2align 4
	nop; .p2align 4,,7; nop; .p2align 3; nop; .align 32, 0x90; ret; .balign 8, 0xcc
	movl $'a', %eax; movb $'\n, %al; movb $'#', %al; MOVL $0X1F, %EAX  /* a ; comment */ ; nop
	movl $length, %edx; subq $LATER*2, %rsp

	.intel_syntax noprefix
	mov eax, DWORD PTR -20[rbp]; mov eax, dword ptr [rbp - 20]; lea rax, 0[0+rax*4]; lea rax, [4*rcx + rdx + 8]
	mov rax, QWORD PTR fs:40; mov rax, qword ptr fs:[40]; mov eax, DWORD PTR ds:0; mov eax, [rax+rsp]
	call [QWORD PTR [rbx]]; jmp [QWORD PTR 8[0+rax*8]]; jmp rax; call [rax]; push [rax]
	lea rax, data[rip+4]; mov eax, [rip + data]; mov eax, [rax][rcx*2][COUNT]; mov eax, COUNT; mov eax, -COUNT
	sal eax; movsx rax, DWORD PTR [rax]; movsx rdi, eax; movabs rax, 0x123456789; mov rax, 0x123456789
	rep stosq; rep movsd; rep movsq es:[rdi], [rsi]; movs BYTE PTR [rdi], BYTE PTR [rsi]; movsd xmm0, [rax]
	.att_syntax

data:	.byte 1, -1, 255, 'a', 0b101, 017; .short -2; .long 1 + 2 * 3, 1 | 2 + 3, 1 << 2 + 1, ~5, -7 / 2, 7 % 4
	.quad -1, 18446744073709551615, -1 >> 1, (far_away - start) / 2, . - data, . - data
	.float 1.5, -0.1; .double 1e300, 3
	.ascii "a\"#;\101\x41\n\\", "é"; .string "", "b"; .asciz "/* c */"
	length = . - data
	.zero 3; .space 2, 7; .fill 2, 4, 0x01020304; .fill 1, 8, -1; .fill 2
	.set step, 1; .byte step; .set step, step + 1; .byte step
	.pushsection .rodata; .byte 9; .popsection; .byte 8; .data; .byte 9; .previous; .byte 7
	.skip 200
	LATER = 100
far_away:
