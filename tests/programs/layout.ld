/* Each segment starts a page of its own, whatever sizes the linker gives its own sections. */
PHDRS {
	headers PT_LOAD FILEHDR PHDRS FLAGS(4);
	code PT_LOAD FLAGS(5);
	constants PT_LOAD FLAGS(4);
	variables PT_LOAD FLAGS(6);
	dynamic PT_DYNAMIC;
	notes PT_NOTE;
}

SECTIONS {
	. = base + SIZEOF_HEADERS;
	.note.gnu.build-id : { *(.note.gnu.build-id) } :headers :notes
	.dynsym : { *(.dynsym) } :headers
	.dynstr : { *(.dynstr) }
	.hash : { *(.hash) }
	.gnu.hash : { *(.gnu.hash) }
	.rela.dyn : { *(.rela.dyn) }
	. = base + 0x1000;
	.text : { *(.text) } :code
	. = base + 0x2000;
	.rodata : { *(.rodata) } :constants
	.gcc_except_table : { *(.gcc_except_table) }
	.eh_frame : { *(.eh_frame) }
	. = base + 0x3000;
	.data : { *(.data) } :variables
	.dynamic : { *(.dynamic) } :variables :dynamic
	.got : { *(.got .got.plt) } :variables
	. = base + 0x3800;
	.bss : { *(.bss) }
	/DISCARD/ : { *(.note.gnu.property) }
}
