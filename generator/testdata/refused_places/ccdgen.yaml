groups:
  - name: store
    library: APPLIB
    capture: {kind: scan}
    tables:
      - {name: TRIGGERED, record_number: rrn, capture: {kind: trigger}}
      - {name: KEYLESS, capture: {kind: trigger}}
      - {name: BOTH, record_number: rrn, key: [A]}
      - {name: AVIEW, record_number: rrn, members: all}
      - {name: MANY, record_number: rrn}
      - {name: TRIGMBR, key: [A], members: all, capture: {kind: trigger}}
      - {name: BADMBR, record_number: rrn, members: ["A*B", ELEVENCHARS, "X'); --"]}
      - {name: LONECOL, record_number: rrn, member_column: m}
      - {name: NOAUDIT, record_number: rrn, members: all, capture: {kind: liveaudit}}
      - {name: NARROW, record_number: rrn, members: all, capture: {kind: liveaudit}}
      - {name: NORRN, record_number: rrn, capture: {kind: sqlrep}}
      - {name: HISTORY, record_number: rrn, shape: history}
      - {name: OWNED, record_number: rrn}
      - {name: WAIVED, record_number: rrn, waive: [renumbering]}
