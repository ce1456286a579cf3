MODULE_big = widecol_fdw
EXTENSION = widecol_fdw
PGFILEDESC = "widecol_fdw - wide-column tables"

OBJS = $(patsubst %.c,%.o,$(sort $(wildcard src/*.c src/*/*.c)))
DATA_built = sql/widecol_fdw--1.0.sql

PG_CPPFLAGS = -Isrc
SHLIB_LINK = -llz4 -lzstd -lxxhash

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

override CFLAGS += -std=gnu11 -Wno-declaration-after-statement

sql/widecol_fdw--1.0.sql: $(wildcard src/fdw/*.sql) $(wildcard src/api/*.sql)
	mkdir -p sql && cat $^ /dev/null > $@
