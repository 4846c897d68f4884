#include "view/naming.h"

#include <ctype.h>
#include <libiberty/demangle.h>

#include "base/escape.h"

enum {
	DOT_LIMIT = 64
};

static void put_piece(const char *piece, size_t length, void *out)
{
	buffer_put_span(out, (struct span){piece, piece + length});
}

/* Rust goes first, since its older names are valid C++ names too. */
static bool put_stem(struct buffer *out, const char *stem, int options)
{
	size_t start = out->count;

	if (rust_demangle_callback(stem, options, put_piece, out))
		return true;
	out->count = start;
	if (cplus_demangle_v3_callback(stem, options, put_piece, out))
		return true;
	out->count = start;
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

void symbol_name_put(struct buffer *out, const char *name, enum name_style style)
{
	int options = DMGL_ANSI | (style == NAME_FULL ? DMGL_PARAMS | DMGL_RET_DROP : 0);
	bool mangled = name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');

	if (style == NAME_MANGLED || !mangled || !put_demangled(out, name, options))
		buffer_put(out, name);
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
	const struct symbols *symbols = &image->functions.symbols;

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

	return *name.at == '@' ? name : span_take_until(&name, '@');
}

void function_name_put(struct buffer *out, const struct image *image,
		       const struct function *function, enum name_style style)
{
	uint64_t file_off;

	if (!function_has_name(function)) {
		buffer_printf(out, "[%s]", image->label.text);
		if (function && elf_code_offset(&image->file, function->vaddr, &file_off))
			put_offset(out, file_off);
		return;
	}
	const struct symbol *symbol = plainest_alias(image, function);
	char *name = xspandup(function_plain_name(image, function));

	symbol_name_put(out, name, style);
	free(name);
	if (symbol && symbol->number > 1)
		buffer_printf(out, "/%u", symbol->number);
	if (function->origin == ORIGIN_PLT_SLOT)
		buffer_put(out, "@plt");
}

struct place view_place(const struct view *view, uint32_t module, uint64_t offset)
{
	struct place place = {.image = view->by_module[module], .offset = offset};

	place.has_vaddr = place.image && place.image->has_file &&
			  image_address(place.image, module, offset, &place.vaddr);
	const struct function *function =
		place.has_vaddr ? image_function(place.image, place.vaddr) : NULL;

	if (function_has_name(function)) {
		place.function = function;
		place.offset = place.vaddr - function->vaddr;
	}
	return place;
}

void place_put(struct buffer *out, const struct place *place, enum name_style style)
{
	if (!place->image) {
		buffer_put_char(out, '-');
		return;
	}
	function_name_put(out, place->image, place->function, style);
	put_offset(out, place->offset);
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

void name_put_fitted(struct buffer *out, struct span name, size_t width)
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
