groups:
  - name: erp
    library: APP
    ddl: [source.sql]
    capture: {sequence: AUD_SEQ}
    tables:
      - name: RULES
        columns:
          ID: {mask: hash}
          A: {mask: sha1}
          B: {mask: {last: 4, constant: x}}
          C: {mask: {last: 0}}
          D: {flag: Y/N, mask: hash}
          E: {mask: hash}
          F: {mask: {last: 4}}
          G: {date: YYYYMMDD, mask: {last: 4}}
          H: {mask: {last: 4}}
          I: {mask: {constant: x}}
          J: {flag: Y/N, mask: {constant: 2}}
          K: {mask: {constant: never}}
          L: {mask: {constant: x}}
      - name: SHOP
        columns:
          A: {mask: hash}
          B: {mask: hash}
          C: {mask: {last: 4}}
          D: {mask: {last: 4}}
          E: {mask: {constant: x}}
          F: {mask: {constant: hidden}}
          G: {mask: {constant: 99999}}
          H: {mask: {constant: NONE}}
          MAIL: {mask: hash}
      - name: ORDERS
        columns:
          BUYER: {lookup: {table: shop, by: mail}}
