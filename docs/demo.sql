CREATE EXTENSION widecol_fdw;

-- One SQL row per row key, showing the newest version of each cell.
CREATE FOREIGN TABLE stocks (
    code  text,                                  -- the first column is the row key
    name  text    OPTIONS (column 'info:name'),
    usd   numeric OPTIONS (column 'price:USD'),
    hkd   numeric OPTIONS (column 'price:HKD'),
    other jsonb   OPTIONS (family 'info')        -- every other qualifier of that family
) SERVER widecol OPTIONS (families 'info, price', "price.versions" '100');

-- The same data, one SQL row per version.
CREATE FOREIGN TABLE stock_cells (
    code text, family text, qualifier text, ts bigint, value text, version int
) SERVER widecol OPTIONS (layout 'cells', source 'stocks');

INSERT INTO stock_cells (code, family, qualifier, ts, value) VALUES
    ('BABA', 'info',  'name', 20140919, '阿里巴巴'),
    ('BABA', 'price', 'USD',  20150728, '83.36'),
    ('BABA', 'price', 'USD',  20150729, '79.80');

-- The newest values.
SELECT code, name, usd FROM stocks;

-- Every version of one cell.
SELECT * FROM widecol.versions('stocks', 'BABA', 'price:USD');

-- The table as it was a day earlier.
SELECT usd FROM widecol.as_of(NULL::stocks, 20150728);

-- One row as a nested map of columns, timestamps and values.
SELECT widecol.get_json('stocks', 'BABA');

-- A new column needs no ALTER TABLE.
SELECT widecol.put('stocks', 'BABA', 'info:exchange', 'NYSE', ts => 20140919);

SELECT code, other FROM stocks;

SELECT * FROM stock_cells;
