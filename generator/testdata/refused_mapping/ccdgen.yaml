groups:
  - name: depot
    library: APPLIB
    ddl: [source.sql]
    capture: {sequence: AUD_SEQ}
    tables:
      - {name: T1, filter: "C > 'A'"}
      - {name: T2, filter: "C = 1"}
      - {name: T3, filter: N = NULL}
      - {name: T4, filter: "N LIKE '1%'"}
      - {name: T5, filter: "SOUNDEX(C) = 'A'"}
      - {name: T6, filter: "(N = 1"}
      - {name: T7, filter: "C = 'A"}
      - {name: T8, filter: GONE = 1}
      - {name: T9, filter: N = D}
      - {name: T10, filter: "D < '2024-02-30'"}
      - {name: T11, scope: "n = 1) OR (1 = 1"}
      - {name: T12, scope: "n = 1; DROP TABLE t"}
      - {name: T13, scope: "n = 1 -- x"}
      - {name: T14, scope: 'c = "A"'}
      - {name: T15, scope: gone = 1}
      - {name: T16, scope: "c = 'A"}
      - {name: T17, exclude: [K, GONE]}
      - {name: T18, waive: [length]}
      - {name: T19, columns: {C: n, N: N}}
      - {name: T20, columns: {K: {optional: true}, C: {date: YYYYMMDD}, N: {flag: Y/N}, D: {time: HHMM}}}
      - {name: T21, columns: {C: {blank: zero}, N: {date: DDMM}, D: {ccsid: 37}}}
      - {name: T22, target: constant, constants: {small: "128", short: abcd, cents: "1.234", day: 2024-13-01, choice: c, gone: x}}
