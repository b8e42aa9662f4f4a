    .globl square
square:
    movl  %edi, %eax
    imull %edi, %eax
    ret
