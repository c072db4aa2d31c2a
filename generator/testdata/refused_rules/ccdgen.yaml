groups:
  - name: store
    library: APPLIB
    ddl: [source.sql]
    capture: {sequence: AUD_SEQ}
    tables:
      - name: RULES
        zone: Local
        columns:
          K: {trim: both}
          K2: {trim: left, date: YYMMDD}
          K3: {null_if: 0}
          CENTS: {decimals: 2}
          DAY: {decimals: 2, date: YYYYMMDD}
          FINE: {decimals: 31}
          WIDE: {decimals: 2}
          SIDE: {trim: middle}
          N: {trim: left}
          RAW: {null_if: 0}
          NONE: {null_if: []}
          LARGE: {null_if: 1000}
          WORD: {null_if: none}
          LONG_ONE: {null_if: n/a}
          NO_DAY: {null_if: 0000-00-00}
          BOTH_WAYS: {null_if: '', blank: zero}
          WHEN_AT: {zone: Paris}
          ZONED: {zone: UTC}
      - {name: NEVER, columns: {"YES": {flag: Y/N}, MAYBE: {optional: true}}}
      - OURS
