/* compiler BITCODE: optimises it and makes x86-64 code, with LLVM's libraries linked in. */
#include <llvm-c/BitReader.h>
#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdio.h>
#include <stdlib.h>

static void check(int has_failed, const char *step)
{
	if (has_failed) {
		fprintf(stderr, "compiler: cannot %s\n", step);
		exit(1);
	}
}

static LLVMTargetMachineRef make_machine(const char *triple)
{
	LLVMTargetRef target;
	char *message;

	LLVMInitializeX86TargetInfo();
	LLVMInitializeX86Target();
	LLVMInitializeX86TargetMC();
	LLVMInitializeX86AsmPrinter();
	check(LLVMGetTargetFromTriple(triple, &target, &message), "find the target");
	return LLVMCreateTargetMachine(target, triple, "x86-64", "", LLVMCodeGenLevelDefault,
				       LLVMRelocPIC, LLVMCodeModelDefault);
}

/* Prints a checksum of the object file, by which builds of this program can be compared. */
int main(int argc, char **argv)
{
	LLVMMemoryBufferRef bitcode, object;
	LLVMModuleRef module;
	unsigned long sum = 0;
	char *message;

	check(argc != 2 || LLVMCreateMemoryBufferWithContentsOfFile(argv[1], &bitcode, &message) ||
		      LLVMParseBitcodeInContext2(LLVMContextCreate(), bitcode, &module),
	      "read the bitcode");
	LLVMTargetMachineRef machine = make_machine(LLVMGetTarget(module));

	check(!!LLVMRunPasses(module, "default<O2>", machine, LLVMCreatePassBuilderOptions()),
	      "optimise");
	check(LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, &message,
						  &object),
	      "make code");
	for (size_t i = 0; i < LLVMGetBufferSize(object); i++)
		sum = sum * 31 + (unsigned char)LLVMGetBufferStart(object)[i];
	printf("%lx\n", sum);
	return 0;
}
