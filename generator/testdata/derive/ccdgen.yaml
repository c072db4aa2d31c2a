groups:
  - name: depot
    library: APPLIB
    ddl: [source.sql]
    capture: {sequence: AUD_SEQ}
    tables:
      - name: ITEM
        target: products
        exclude: [DSC1, DSC2, STKT, PRICE, QTY, CHDT, CHTM]
        filter: UPPER(DSC1) NOT LIKE 'TEST%'
        columns:
          CHDT: {date: CYYMMDD, null_if: [9999999]}
          CHTM: {time: HHMMSS}
        derive:
          NAME: TRIM(DSC1) || ' ' || TRIM(DSC2)
          status: CASE UPPER(STKT) WHEN 'O' THEN 'obsolete' ELSE 'active' END
          price: PRICE / 10000
          in_stock: COALESCE(QTY, 0) > 0
          changed_at: TIMESTAMP(CHDT, CHTM)
      - name: PART
        shape: [mirror, staging, history]
        derive:
          name: UPPER(NAME)
          cents: INT(COST * 100)
          gross: ROUND(COST * 1.19, 2)
          half: COST / 2
          grams: DECIMAL(WEIGHT, 9, 3) * 1000
          source: "'erp'"
