# CC, CFLAGS, CPPFLAGS, LDFLAGS, PREFIX and DESTDIR are the builder's. Ours start with PA_.
VERSION = 1.0.0
BUILD ?= build
CFLAGS ?= -O2 -g
PREFIX ?= /usr/local
BINDIR = $(PREFIX)/bin
COMPATDIR = $(PREFIX)/lib/pa-tools/compat
DATADIR = $(PREFIX)/share
MANDIR = $(DATADIR)/man
COMPLETIONDIR = $(DATADIR)/bash-completion/completions
PACKAGEDIR = .
ZYDIS_SOURCE = $(BUILD)/zydis-source

BATS = bats
SUITES = tests tests/commands
CLANG_FORMAT = clang-format-14
CLANG_TIDY = clang-tidy-22
FUZZERS = $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_SECONDS = 600
FUZZ_CC = clang-22
FUZZ_CFLAGS = -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all

PA_CPPFLAGS = -Icommon -D_GNU_SOURCE -DPA_VERSION='"$(VERSION)"'
PA_CFLAGS = -std=gnu11 -pthread -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla \
	-Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings
# gcc packs pairs of fields into vectors, which stalls the hottest loops on store forwarding.
PA_CFLAGS += -fno-tree-slp-vectorize
# --as-needed leaves each tool with only the libraries that it calls.
PA_LIBS = -Wl,--as-needed -ldw -lelf -lZydis -lzstd -lz -llzma -lmd -liberty -lm
# musl gives a thread 128 KiB of stack unless the program asks for more.
PA_LDFLAGS = -Wl,-z,stack-size=8388608

LIBRARY = $(BUILD)/libpa.a
LIBRARY_SOURCES = $(wildcard common/*/*.c common/*/*/*.c)
LIBRARY_HEADERS = $(wildcard common/*/*.h common/*/*/*.h)
LIBRARY_OBJECTS = $(patsubst %.c,$(BUILD)/%.o,$(LIBRARY_SOURCES))
PROGRAMS = $(patsubst tools/%.c,$(BUILD)/bin/%,$(wildcard tools/*.c))
STAND_INS = $(patsubst tools/%.c,$(BUILD)/%,$(wildcard tools/compat/*.c))
TOOL_SOURCES = $(wildcard tools/*.c tools/compat/*.c)
TEST_PROGRAMS = $(patsubst tests/tools/%.c,$(BUILD)/test-bin/%,$(wildcard tests/tools/*.c))
PERF_DATA_WRITER = tests/tools/write-perf-data.c $(wildcard tests/tools/perf-data/*.c)
COMMANDS = $(notdir $(PROGRAMS))
PAGES = $(wildcard man/*.[1-8])

LINK = $(CC) $(PA_CFLAGS) $(PA_LDFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PA_LIBS) $(LDLIBS)

all: $(PROGRAMS) $(STAND_INS)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(PA_CPPFLAGS) $(CPPFLAGS) $(PA_CFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/common/view/heatmap/picture_html.o $(BUILD)/common/view/heatmap/picture_svg.o: \
	$(wildcard $(addprefix common/view/heatmap/*.,css html js))
$(BUILD)/common/recorder/lookahead/sandbox.o: common/recorder/lookahead/routines.s

$(LIBRARY): $(LIBRARY_OBJECTS)
	rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/bin/%: $(BUILD)/tools/%.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK)

$(BUILD)/compat/%: $(BUILD)/tools/compat/%.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK)

$(BUILD)/test-bin/%: $(BUILD)/tests/tools/%.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK)

$(BUILD)/test-bin/write-perf-data: $(patsubst %.c,$(BUILD)/%.o,$(PERF_DATA_WRITER)) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK)

objects: $(LIBRARY_OBJECTS) $(TOOL_SOURCES:%.c=$(BUILD)/%.o)

test-programs: all $(TEST_PROGRAMS)

test: test-programs
	PA_BUILD=$(abspath $(BUILD)) $(BATS) $(SUITES)

# Debian 12 has GCC 12 and Go 1.19. Without micromamba, the checks of later ones are skipped.
LATER_COMPILERS = $(if $(shell command -v micromamba),$(addprefix $(BUILD)/,gcc-15/bin gcc-16/bin go/bin))

$(BUILD)/go/bin:
	micromamba create --yes --quiet --prefix $(abspath $(@D)) --override-channels \
		--channel conda-forge 'go-nocgo>=1.21'

$(BUILD)/gcc-%/bin:
	micromamba create --yes --quiet --prefix $(abspath $(@D)) --override-channels \
		--channel conda-forge gxx_impl_linux-64=$*

check-peers: test-programs $(LATER_COMPILERS)
	PA_BUILD=$(abspath $(BUILD)) PA_CORPUS=$(abspath $(CORPUS)) $(BATS) tests/peers

$(BUILD)/fuzz-bin/%: $(BUILD)/tests/fuzz/%.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -fsanitize=fuzzer

SPARK = $(abspath $(BUILD))/spark

$(SPARK)/bin/spark-submit:
	micromamba create --yes --quiet --prefix $(SPARK) --override-channels --channel conda-forge \
		pyspark=4 openjdk=17

check-spark: all $(SPARK)/bin/spark-submit
	PA_BUILD=$(abspath $(BUILD)) PA_CORPUS=$(abspath $(CORPUS)) PATH="$(SPARK)/bin:$$PATH" \
		JAVA_HOME=$(SPARK)/lib/jvm $(BATS) tests/spark

fuzz: test-programs
	tests/need clang
	$(MAKE) BUILD=$(BUILD)/fuzz CC=$(FUZZ_CC) CFLAGS='$(FUZZ_CFLAGS)' \
		$(FUZZERS:%=$(BUILD)/fuzz/fuzz-bin/%)
	PATH="$(abspath $(BUILD))/bin:$(abspath $(BUILD))/test-bin:$$PATH" \
		tests/fuzz/run $(BUILD)/fuzz $(FUZZ_SECONDS) $(FUZZERS)

bench: test-programs
	PATH="$(abspath $(BUILD))/bin:$(abspath $(BUILD))/test-bin:$$PATH" tests/bench/run "$(CORPUS)"

bench-gain: test-programs
	PATH="$(abspath $(BUILD))/bin:$(abspath $(BUILD))/test-bin:$$PATH" tests/bench/gain "$(CORPUS)"

C_FILES = $(shell find common tools tests -name '*.[ch]')
# Fixtures and sample programs have the shape that their machine code needs.
TIDY_FILES = $(LIBRARY_SOURCES) $(TOOL_SOURCES) \
	$(wildcard tests/tools/*.c tests/tools/*/*.c tests/fuzz/*.c tests/bench/*.c)
SHELL_FILES = $(shell grep -rlE '^\#!.*(sh|bats)$$' .ci tools tests; \
	find tools tests -name '*.bash' -o -name '*.bats' -o -name '*.seeds')
PYTHON_FILES = $(shell grep -rlE '^\#!.*python' tools tests; find tools tests -name '*.py')

lint: lint-format lint-includes lint-headers lint-globals lint-shell lint-python lint-manual lint-tidy

lint-format:
	$(CLANG_FORMAT) --dry-run --Werror $(C_FILES)

lint-includes:
	tests/lint/check-includes $(LIBRARY_SOURCES) $(LIBRARY_HEADERS)

# All in one file, so that no name means two things. The two halves of the vector code are twins.
lint-headers:
	printf '#include "%s"\n' $(filter-out %_avx2.h %_neon.h,$(LIBRARY_HEADERS:common/%=%)) | \
		$(CC) $(PA_CPPFLAGS) $(PA_CFLAGS) -Werror -fsyntax-only -x c -

lint-globals: $(LIBRARY_OBJECTS)
	tests/lint/check-globals $^

lint-shell:
	shellcheck --external-sources --source-path=SCRIPTDIR $(sort $(SHELL_FILES))

lint-python:
	flake8 --max-line-length 100 $(sort $(PYTHON_FILES))
	mypy --strict --scripts-are-modules --cache-dir $(BUILD)/mypy $(sort $(PYTHON_FILES))

lint-manual:
	mandoc -Tlint -Wwarning $(PAGES)

lint-tidy: $(TIDY_FILES:%.c=$(BUILD)/%.tidy)

# The object stands for the headers that the file includes.
$(BUILD)/%.tidy: %.c $(BUILD)/%.o .clang-tidy
	$(CLANG_TIDY) --quiet $< -- $(PA_CPPFLAGS) $(PA_CFLAGS)
	@touch $@

install: all
	install -D -t "$(DESTDIR)$(BINDIR)" $(PROGRAMS)
	install -D -t "$(DESTDIR)$(COMPATDIR)" $(STAND_INS)
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/pa-tools" tools/pa-spark.py
	for page in $(PAGES); do \
		install -D -m 644 -t "$(DESTDIR)$(MANDIR)/man$${page##*.}" $$page || exit; \
	done
	for name in $(COMMANDS); do \
		install -D -m 644 tools/packaging/completion.bash \
			"$(DESTDIR)$(COMPLETIONDIR)/$$name" || exit; \
	done

uninstall:
	rm -rf "$(DESTDIR)$(DATADIR)/pa-tools" "$(DESTDIR)$(COMPATDIR)"
	for name in $(COMMANDS); do \
		rm -f "$(DESTDIR)$(BINDIR)/$$name" "$(DESTDIR)$(COMPLETIONDIR)/$$name" || exit; \
	done
	for page in $(notdir $(PAGES)); do \
		rm -f "$(DESTDIR)$(MANDIR)/man$${page##*.}/$$page" || exit; \
	done

PACK = tar --create --gzip --sort=name --owner=0 --group=0 --numeric-owner --mode=go=u-w --file

dist:
	$(PACK) "$(PACKAGEDIR)/pa-tools-$(VERSION).tar.gz" --exclude=__pycache__ \
		--transform 's,^,pa-tools-$(VERSION)/,S' \
		$(wildcard .ci .clang-* .gitattributes .gitignore Makefile README.md common man tests tools)

deb:
	rm -rf $(BUILD)/deb
	$(MAKE) install PREFIX=/usr DESTDIR=$(BUILD)/deb/debian/pa-tools
	tools/packaging/make-deb $(BUILD)/deb $(VERSION) "$(PACKAGEDIR)"

STATIC = $(BUILD)/static
STATIC_NAME = pa-tools-$(VERSION)-linux-$(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
STATIC_PROGRAMS = $(PROGRAMS:$(BUILD)/%=$(STATIC)/%)
STATIC_STAND_INS = $(STAND_INS:$(BUILD)/%=$(STATIC)/%)
# Debian has no static Zydis. The compiler prints a whole path only for a file that it finds.
STATIC_ZYDIS = $(if $(filter /%,$(shell $(CC) -print-file-name=libZydis.a)),,$(STATIC)/zydis/libZydis.a)
# libdw needs bzip2. glibc warns of each function, such as getpwnam, that would load a library.
LINK_STATIC = $(LINK) -static -s -L$(STATIC)/zydis -lbz2 -Wl,--fatal-warnings

$(BUILD)/zydis-source/src:
	tools/packaging/fetch-source libzydis-dev $(@D) || \
		{ echo "cannot fetch Zydis's source; name its folder in ZYDIS_SOURCE" >&2; exit 1; }

# With the installed headers, since our own objects were compiled with those.
$(STATIC)/zydis/libZydis.a: $(ZYDIS_SOURCE)/src
	rm -rf $(@D) && mkdir -p $(@D)
	for file in $</*.c; do \
		$(CC) -I$< $(CPPFLAGS) -DNDEBUG $(CFLAGS) -c -o $(@D)/$${file##*/}.o $$file || exit; \
	done
	$(AR) qcs $@ $(@D)/*.o

$(STATIC)/bin/%: $(BUILD)/tools/%.o $(LIBRARY) $(STATIC_ZYDIS)
	@mkdir -p $(@D)
	$(LINK_STATIC)

$(STATIC)/compat/%: $(BUILD)/tools/compat/%.o $(LIBRARY) $(STATIC_ZYDIS)
	@mkdir -p $(@D)
	$(LINK_STATIC)

static: $(STATIC_PROGRAMS) $(STATIC_STAND_INS)
	rm -rf $(STATIC)/$(STATIC_NAME)
	$(MAKE) install PROGRAMS='$(STATIC_PROGRAMS)' STAND_INS='$(STATIC_STAND_INS)' \
		PREFIX= DESTDIR=$(STATIC)/$(STATIC_NAME)
	$(PACK) "$(PACKAGEDIR)/$(STATIC_NAME).tar.gz" -C $(STATIC) $(STATIC_NAME)

clean:
	rm -rf $(BUILD)

-include $(wildcard $(foreach top,common tools tests,$(addprefix $(BUILD)/$(top)/,*.d */*.d */*/*.d)))

.PHONY: all objects test-programs test check-peers check-spark fuzz bench bench-gain clean
.PHONY: lint lint-format lint-includes lint-headers lint-globals
.PHONY: lint-shell lint-python lint-manual lint-tidy
.PHONY: install uninstall dist deb static
.SECONDARY:
.DELETE_ON_ERROR:
