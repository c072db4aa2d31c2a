groups:
  - name: store
    library: APPLIB
    ddl: [source.sql, MOVES.PF]
    site_column: {name: site_id, type: INT}
    tables:
      - {name: MOVES, record_number: rrn, capture: {kind: scan}}
      - {name: SALES, record_number: n, members: all, capture: {sequence: AUD_SEQ, record_number: AUD_CNTRRN}}
      - {name: PRICES, members: [current, "Y20*"], capture: {kind: scan}}
      - {name: LOG, record_number: rrn, members: first, capture: {kind: sqlrep}}
