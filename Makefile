# CC, CFLAGS, CPPFLAGS, LDFLAGS, PREFIX and DESTDIR are the builder's. Ours start with PA_.
VERSION = 1.0.0
BUILD ?= build
CFLAGS ?= -O2 -g

PA_CPPFLAGS = -Icommon -D_GNU_SOURCE -DPA_VERSION='"$(VERSION)"'
PA_CFLAGS = -std=gnu11 -pthread -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla \
	-Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings -Wno-missing-field-initializers
# --as-needed leaves each tool with only the libraries that it calls.
PA_LIBS = -Wl,--as-needed -lelf -ldw -lZydis -lzstd -liberty -lm

LIBRARY = $(BUILD)/libpa.a
LIBRARY_OBJECTS = $(patsubst %.c,$(BUILD)/%.o,$(wildcard common/*/*.c))
PROGRAMS = $(patsubst tools/%.c,$(BUILD)/bin/%,$(wildcard tools/*.c))
SCRIPTS = $(patsubst tools/%.sh,$(BUILD)/bin/%,$(wildcard tools/*.sh))
TEST_PROGRAMS = $(patsubst tests/tools/%.c,$(BUILD)/test-bin/%,$(wildcard tests/tools/*.c))

LINK = $(CC) $(PA_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PA_LIBS) $(LDLIBS)

all: $(PROGRAMS) $(SCRIPTS)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(PA_CPPFLAGS) $(CPPFLAGS) $(PA_CFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(LIBRARY): $(LIBRARY_OBJECTS)
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/bin/%: $(BUILD)/tools/%.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK)

$(BUILD)/bin/%: tools/%.sh
	@mkdir -p $(@D)
	sed 's/@VERSION@/$(VERSION)/' $< >$@
	chmod +x $@

$(BUILD)/test-bin/%: $(BUILD)/tests/tools/%.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK)

test-programs: all $(TEST_PROGRAMS)

test: test-programs
	PA_BUILD=$(abspath $(BUILD)) bats tests

check-peers: test-programs
	PA_BUILD=$(abspath $(BUILD)) PA_CORPUS=$(abspath $(CORPUS)) bats tests/peers

clean:
	rm -rf $(BUILD)

-include $(wildcard $(BUILD)/*/*.d $(BUILD)/*/*/*.d)

.PHONY: all test-programs test check-peers clean
.SECONDARY:
.DELETE_ON_ERROR:
