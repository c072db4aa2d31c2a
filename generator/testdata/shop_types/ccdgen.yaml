groups:
  - name: store
    library: APPLIB
    ddl: [source.sql]
    capture: {sequence: AUD_SEQ}
    zone: +01:00
    tables:
      - name: NARROW
        shape: [mirror, staging, history]
        zone: Asia/Tokyo
        constants: {origin: ERP}
        columns:
          SHORT: {trim: Right}
          DAY: {date: YYYYMMDD, null_if: [99999999, '']}
          MAYBE: {null_if: -1}
          AMOUNT: {blank: null, null_if: [n/a, 00]}
          RATIO: {null_if: -0.1}
          CLOCK: {null_if: 00.00.00}
          SURE: {flag: Y/N, null_if: '?'}
          UNZONED: {zone: UTC}
      - name: KEYED
        shape: [mirror, staging]
        columns:
          CODE: {trim: right}
          CENTS: {decimals: 2}
          PRICE: {decimals: 2}
          NAME: {trim: left}
          DAY: {date: CYYDDD}
