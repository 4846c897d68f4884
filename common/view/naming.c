#include "view/naming.h"

#include <ctype.h>
#include <setjmp.h>

#include "base/escape.h"
#include "binary/demangler.h"

enum {
	DOT_LIMIT = 64,
	/* A symbol can refer back to its own parts, and so double in length every few bytes. */
	DEMANGLED_LIMIT = 64 << 10,
};

struct demangling {
	struct buffer *out;
	size_t start;
	jmp_buf too_long;
};

/* libiberty's callback demanglers allocate on the stack, so a jump may leave them. */
static void put_piece(const char *piece, size_t length, void *context)
{
	struct demangling *demangling = context;

	if (demangling->out->count - demangling->start + length > DEMANGLED_LIMIT)
		longjmp(demangling->too_long, 1);
	buffer_put_span(demangling->out, (struct span){piece, piece + length});
}

/* Rust goes first, since its older names are valid C++ names too. */
static bool put_stem(struct buffer *out, const char *stem, int options)
{
	struct demangling demangling = {.out = out, .start = out->count};

	if (!setjmp(demangling.too_long)) {
		if (rust_demangle_callback(stem, options, put_piece, &demangling))
			return true;
		out->count = demangling.start;
		if (cplus_demangle_v3_callback(stem, options, put_piece, &demangling))
			return true;
	}
	out->count = demangling.start;
	return false;
}

/* Where a suffix starts cannot be seen, since Rust's names hold dots too; so each dot is tried. */
static bool put_demangled(struct buffer *out, const char *name, int options)
{
	const char *suffix = name;
	bool done = false;

	for (int dots = 0; *suffix && !done && dots < DOT_LIMIT; dots++) {
		suffix += 1 + strcspn(suffix + 1, ".@");
		char *stem = xspandup((struct span){name, suffix});

		done = put_stem(out, stem, options);
		free(stem);
	}
	buffer_put(out, done ? suffix : "");
	return done;
}

/* std::vector<int, std::allocator<int> >::operator< becomes std::vector<>::operator<. */
static void put_without_arguments(struct buffer *out, struct span name)
{
	size_t depth = 0;

	for (const char *at = name.at; at < name.end; at++) {
		bool follows_name = at > name.at && (isalnum((uint8_t)at[-1]) || at[-1] == '_') &&
				    !span_ends((struct span){name.at, at}, "operator");

		if (depth && *at == '>' && at[-1] != '-')
			depth--;
		if (!depth)
			buffer_put_char(out, *at);
		if (*at == '<' && (depth || follows_name))
			depth++;
	}
}

void display_name_of_symbol(struct buffer *out, const char *name, enum name_style style)
{
	int options = DMGL_ANSI | (style == NAME_FULL ? DMGL_PARAMS | DMGL_RET_DROP : 0);
	bool mangled = name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
	struct buffer whole = {0};

	if (style == NAME_MANGLED || !mangled ||
	    !put_demangled(style == NAME_SHORT ? &whole : out, name, options))
		buffer_put(out, name);
	else if (style == NAME_SHORT)
		put_without_arguments(out, buffer_span(&whole));
	buffer_release(&whole);
}

static void put_offset(struct buffer *out, uint64_t offset)
{
	buffer_put(out, "+0x");
	buffer_put_hex(out, offset, 1);
}

/* Lower is better: exported, and with few underscores in front. */
static size_t obscurity(const struct symbol *symbol)
{
	return (symbol->number ? 1000 : 0) + strspn(symbol->name, "_");
}

static const struct symbol *plainest_alias(const struct image *image,
					   const struct function *function)
{
	const struct symbols *symbols = image->binary.functions.symbols;

	if (function->symbol == SYMBOL_NONE)
		return NULL;
	const struct symbol *best = &symbols->list.items[function->symbol];
	const struct symbol *end = symbols->list.items + symbols->list.count;

	for (const struct symbol *alias = best; alias < end && alias->vaddr == best->vaddr; alias++)
		if (alias->type == STT_FUNC && *alias->name && obscurity(alias) < obscurity(best))
			best = alias;
	return best;
}

struct span function_plain_name(const struct image *image, const struct function *function)
{
	const struct symbol *symbol = plainest_alias(image, function);
	struct span name = span_of(symbol ? symbol->name : function->name);

	return *name.at == '@' || function->origin == ORIGIN_CARRIED ? name
								     : span_take_until(&name, '@');
}

void display_name_of_function(struct buffer *out, const struct image *image,
			      const struct function *function, enum name_style style)
{
	uint64_t file_off;

	if (!function_has_name(function)) {
		buffer_printf(out, "[%s]", image ? image->label.text : "unknown");
		if (function && elf_code_offset(&image->binary.file, function->vaddr, &file_off))
			put_offset(out, file_off);
		return;
	}
	const struct symbol *symbol = plainest_alias(image, function);
	char *name = xspandup(function_plain_name(image, function));

	display_name_of_symbol(out, name, style);
	free(name);
	if (symbol && symbol->number > 1)
		buffer_printf(out, "/%u", symbol->number);
	if (function->origin == ORIGIN_PLT_SLOT)
		buffer_put(out, "@plt");
}

struct named_address view_name_address(const struct view *view, uint32_t module, uint64_t offset)
{
	struct named_address named = {
		.image = view->by_module[module], .offset = offset, .vaddr = OUTSIDE};

	if (!named.image)
		return named;
	uint64_t address = image_address(named.image, module, offset);
	const struct function *function = image_function(named.image, address);

	if (named.image->has_file)
		named.vaddr = address;
	if (function_has_name(function)) {
		named.function = function;
		named.offset = address - function->vaddr;
	}
	return named;
}

void display_name_of_address(struct buffer *out, const struct named_address *named,
			     enum name_style style)
{
	if (!named->image) {
		buffer_put_char(out, '-');
		return;
	}
	display_name_of_function(out, named->image, named->function, style);
	put_offset(out, named->offset);
}

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* The end of a name says the most, and its start says where it is from. */
static void put_without_middle(struct buffer *out, struct span name, size_t width)
{
	const char *head_end = name.at + (width - 3) / 3;
	const char *tail = name.end - (width - 3 - (width - 3) / 3);

	while (head_end > name.at && continues_character(*head_end))
		head_end--;
	while (tail < name.end && continues_character(*tail))
		tail++;
	buffer_put_span(out, (struct span){name.at, head_end});
	buffer_put(out, "...");
	buffer_put_span(out, (struct span){tail, name.end});
}

void display_name_fit(struct buffer *out, struct span name, size_t width)
{
	struct buffer escaped = {0}, shorter = {0};

	width = MAX(width, 12);
	escape_message(&escaped, name);
	name = buffer_span(&escaped);
	if (span_length(name) > width) {
		put_without_arguments(&shorter, name);
		name = buffer_span(&shorter);
	}
	if (span_length(name) > width)
		put_without_middle(out, name, width);
	else
		buffer_put_span(out, name);
	buffer_release(&escaped);
	buffer_release(&shorter);
}

int display_name_columns(struct span name)
{
	int columns = 0;

	for (const char *at = name.at; at < name.end; at++)
		columns += !continues_character(*at);
	return columns;
}
