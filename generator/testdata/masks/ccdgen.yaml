groups:
  - name: erp
    library: APP
    ddl: [source.sql]
    capture: {sequence: AUD_SEQ}
    tables:
      - name: MADE
        shape: [mirror, history]
        exclude: [NOTE]
        filter: NOTE <> 'test' AND SSN > 0
        columns:
          NAME: {mask: hash, trim: left, null_if: ''}
          RAW: {mask: hash}
          SSN: {mask: hash}
          PRICE: {mask: hash, decimals: 2}
          SEEN: {mask: hash}
          CLOCK: {mask: hash}
          CARD: {mask: {last: 4}}
          PHONE: {mask: {last: 2}}
          SEX: {mask: {constant: "it's \"hidden\""}}
          AGE: {mask: {constant: 0}}
          SICK: {flag: Y/N, mask: {constant: false}}
          DIED: {mask: {constant: '1900-01-01 00:00:00'}}
          NOTE: {mask: hash}
      - name: MADE
        target: names
        package: names
        exclude: [RAW, SSN, PRICE, SEEN, CLOCK, CARD, PHONE, SEX, AGE, SICK, DIED, NOTE]
        filter: AGE > 17
      - name: SHOP
        constants: {origin: S}
        columns:
          MAIL: {mask: hash}
          CARD: {mask: {last: 4}}
          PAY: {mask: {constant: 0}}
          BORN: {mask: {constant: '1900-01-01 00:00:00'}}
          FAITH: {mask: {constant: unknown}}
          ZIP: {mask: {constant: 99999}}
          OWNER: {mask: hash}
      - name: OTHER
        target: shop
        constants: {origin: O}
