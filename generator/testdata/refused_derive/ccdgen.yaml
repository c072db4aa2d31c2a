groups:
  - name: depot
    library: APPLIB
    ddl: [source.sql]
    capture: {sequence: AUD_SEQ}
    tables:
      - name: T1
        derive:
          syntax_1: TRIM(C
          syntax_2: CASE WHEN N > 0 'a' END
          syntax_3: N -- the price
          syntax_4: C ||
          unknown_1: TRIM(GONE)
          unknown_2: NOW()
          unknown_3: CAST(N AS DOUBLE)
          unknown_4: SUBSTR(C)
          unknown_5: UPPER(unknown_1)
          yaml_1: 'active'
          yaml_2: 'on hold'
          yaml_3: '007'
          yaml_4: '2024-01-31'
          yaml_5: ''
      - name: T2
        derive:
          type_1: C + 1
          type_2: C || N
          type_3: F * 2
          type_4: CASE WHEN N > 0 THEN C ELSE 0 END
          type_5: CASE WHEN C THEN 1 END
          type_6: COALESCE(D, 'never')
          type_7: B
          type_8: "NULL"
          type_9: D + 1
      - name: T3
        derive:
          date_1: DATE(J)
          date_2: DATE(J, 'YYMM')
          date_3: TIMESTAMP(D, F)
          date_4: DATE('2024-02-30')
          range_1: SUBSTR(C, 0, 2)
          range_2: SUBSTR(C, 3, 3)
          range_3: N / 0
          range_4: ROUND(N, J)
          range_5: LPAD(C, 4000000) || LPAD(C, 4000000)
          round_1: N / J
          round_2: VARCHAR(N / 4)
      - name: T4
        target: shop
        exclude: [C, N, J, D, F, B]
        derive:
          price: N * 1.075
          units: N
          status: CASE C WHEN 'O' THEN 'Obsolete' ELSE 'active' END
          code: CASE C WHEN 'O' THEN 'old' END
          sold_on: N
          gone: C
      - name: T5
        key: [sku]
        derive: {sku: UPPER(C)}
      - name: T6
        columns: {C: {mask: hash}}
        derive: {k: K + 1, initial: "LEFT(C, 1)"}
