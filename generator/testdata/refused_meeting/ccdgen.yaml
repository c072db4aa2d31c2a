version: 1
groups:
  - name: writers
    library: APPLIB
    ddl: [source.sql]
    capture: {kind: scan}
    tables:
      - {name: A, target: folded, constants: {source: wh}}
      - {name: B, target: folded, constants: {source: WH}}
      - {name: A, target: padded, constants: {source: "7"}}
      - {name: B, target: padded, constants: {source: "007"}}
      - {name: A, target: half, constants: {source: a}, scope: "source = 'a'"}
      - {name: B, target: half, constants: {source: b}}
      - {name: A, target: same, scope: k > 0}
      - {name: B, target: same, scope: "`K` > 0"}
      - {name: A, target: moving, scope: "kind = 'a'"}
      - {name: B, target: moving, scope: "kind = 'b'"}
      - {name: C, target: handed, filter: KIND = 'a', constants: {source: a}, scope: "source = 'a'"}
      - {name: C, target: handed, filter: KIND = 'b', constants: {source: b}, scope: "source = 'b'"}
      - D
      - D
      - {name: E, target: keyed, constants: {source: e}}
      - {name: F, target: keyed, constants: {source: f}, columns: {K: id}}
      - {name: E, target: typed, constants: {source: e}, exclude: [KIND]}
      - {name: F, target: typed, constants: {source: f}, exclude: [N], columns: {KIND: n}}
      - {name: G, target: staged, shape: staging}
      - {name: H, target: staged, shape: staging}
      - {name: G, target: made}
  - name: listings
    library: APPLIB
    ddl: [source.sql]
    site_column: {name: site, type: INT}
    tables:
      - {name: A, target: a1}
      - {name: A, target: a2, capture: {sequence: AUD_SEQ}}
      - {name: B, target: b1, record_number: rrn}
      - {name: B, target: b2, members: first}
      - {name: C, target: c1, columns: {KIND: {ccsid: 273}}}
      - {name: C, target: c2}
      - {name: D, target: d1, capture: {kind: trigger}, columns: {N: {blank: zero}}}
      - {name: D, target: d2, capture: {kind: trigger}}
      - {name: E, target: sited}
      - {name: F, target: sited}
      - {name: G, target: made}
