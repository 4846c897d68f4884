#include "binary/dwarf/form.h"

int form_size(uint64_t form, struct encoding encoding)
{
	switch (form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		return 0;
	case DW_FORM_addrx1:
	case DW_FORM_data1:
	case DW_FORM_flag:
	case DW_FORM_ref1:
	case DW_FORM_strx1:
		return 1;
	case DW_FORM_addrx2:
	case DW_FORM_data2:
	case DW_FORM_ref2:
	case DW_FORM_strx2:
		return 2;
	case DW_FORM_addrx3:
	case DW_FORM_strx3:
		return 3;
	case DW_FORM_addrx4:
	case DW_FORM_data4:
	case DW_FORM_ref4:
	case DW_FORM_ref_sup4:
	case DW_FORM_strx4:
		return 4;
	case DW_FORM_data8:
	case DW_FORM_ref8:
	case DW_FORM_ref_sig8:
	case DW_FORM_ref_sup8:
		return 8;
	case DW_FORM_data16:
		return 16;
	case DW_FORM_addr:
		return encoding.address_size;
	case DW_FORM_ref_addr:
		return encoding.version == 2 ? encoding.address_size : encoding.offset_size;
	case DW_FORM_GNU_ref_alt:
	case DW_FORM_GNU_strp_alt:
	case DW_FORM_line_strp:
	case DW_FORM_sec_offset:
	case DW_FORM_strp:
	case DW_FORM_strp_sup:
		return encoding.offset_size;
	default:
		return SIZE_VARIES;
	}
}

struct form_value form_read(struct cursor *in, uint64_t form, struct encoding encoding)
{
	struct form_value value = {.form = form == DW_FORM_indirect ? cursor_uleb128(in) : form};
	int size = form_size(value.form, encoding);

	if (size != SIZE_VARIES) {
		value.number = take_fixed(in, (unsigned)size);
		return value;
	}
	switch (value.form) {
	case DW_FORM_GNU_addr_index:
	case DW_FORM_GNU_str_index:
	case DW_FORM_addrx:
	case DW_FORM_loclistx:
	case DW_FORM_ref_udata:
	case DW_FORM_rnglistx:
	case DW_FORM_strx:
	case DW_FORM_udata:
		value.number = cursor_uleb128(in);
		break;
	case DW_FORM_sdata:
		value.number = (uint64_t)cursor_sleb128(in);
		break;
	case DW_FORM_string:
		value.text = cursor_string(in);
		break;
	case DW_FORM_block:
	case DW_FORM_exprloc:
		cursor_take(in, cursor_uleb128(in));
		break;
	case DW_FORM_block1:
		cursor_take(in, cursor_unsigned(in, 1));
		break;
	case DW_FORM_block2:
		cursor_take(in, cursor_unsigned(in, 2));
		break;
	case DW_FORM_block4:
		cursor_take(in, cursor_unsigned(in, 4));
		break;
	default:
		in->failed = true;
	}
	return value;
}

/* Four bytes; or, where offsets have eight, four bytes of ones and then eight. */
struct cursor take_counted_bytes(struct cursor *in, struct encoding *encoding)
{
	uint64_t length = cursor_unsigned(in, 4);

	encoding->offset_size = length == UINT32_MAX ? 8 : 4;
	return cursor_take(in, length == UINT32_MAX ? cursor_unsigned(in, 8) : length);
}
