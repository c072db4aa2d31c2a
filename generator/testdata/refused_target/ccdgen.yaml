groups:
  - name: store
    library: APPLIB
    ddl: [source.sql]
    site_column: {name: site, type: INT}
    capture: {sequence: AUD_SEQ}
    tables:
      - NARROW
      - {name: T1, target: folded}
      - {name: T2, target: unpadded}
      - {name: T3, target: shared}
      - {name: T4, target: prefixed}
      - {name: T5, target: keyless}
      - {name: T6, target: parent}
      - {name: T7, target: child}
      - {name: T8, target: surrogate}
      - {name: T9, target: tally}
      - {name: T10, target: totals}
