# yaml-language-server: $schema=ccdgen.schema.json
version: 1
target: ${MYSQL_DSN}
groups:
  - name: office
    library: ERPLIB
    ddl: [erp.sql]
    capture: {sequence: AUD_SEQ}
    zone: America/Chicago
    waive: [collation]
    tables:
      - name: CATMST
        target: categories
        columns:
          CTCODE: code
          CTDESC: name
          CTPRNT: {target: parent_id, null_if: '', lookup: {table: categories, by: code}}
        stamps: {created: created_at, updated: updated_at}
        on_delete: {stamp: deleted_at}

      - name: ITMMST
        target: products
        exclude: [IMDSC1, IMDSC2, IMSTKT, IMUPMJ, IMTDAY]
        columns:
          IMITM: erp_id
          IMLITM: {target: sku, trim: left}
          IMSRP1: {target: category_id, lookup: {table: categories, by: code}}
          IMWEB: {target: visible, flag: Y/N}
          IMUPRC: {target: price, decimals: 4}
          IMEXDT: {target: ends_on, date: YYYYMMDD, null_if: 99999999}
          IMUPMJ: {date: CYYDDD}
          IMTDAY: {time: HHMMSS}
        derive:
          name: TRIM(IMDSC1) || ' ' || TRIM(IMDSC2)
          status: CASE IMSTKT WHEN 'O' THEN 'obsolete' ELSE 'active' END
          erp_changed_at: TIMESTAMP(IMUPMJ, IMTDAY)
        stamps: {created: created_at, updated: updated_at}
        on_delete: {stamp: deleted_at}

      # The warehouse is location 0, beside the stores.
      - name: ITMBAL
        target: inventory
        exclude: [IBPQOH, IBHCOM]
        constants: {location: 0}
        columns:
          IBITM: {target: product_id, lookup: {table: products, by: erp_id}}
        derive:
          quantity: IBPQOH - IBHCOM
        stamps: {updated: updated_at}

      # The address book is read once, for two tables.
      - name: ADRBOOK
        target: customers
        filter: ABAT1 = 'C'
        exclude: [ABAT1]
        columns:
          ABAN8: number
          ABALPH: name
          ABTAX: {target: tax_hash, null_if: '', mask: hash}
          ABCARD: {target: card_last, null_if: '', mask: {last: 4}}
        on_delete: {set: {active: 0}}
      - name: ADRBOOK
        target: suppliers
        filter: ABAT1 = 'V'
        exclude: [ABAT1, ABTAX, ABCARD]
        columns:
          ABAN8: number
          ABALPH: name

  - name: store
    library: STRLIB
    ddl: [store.sql]
    site_column: {name: location, type: INT UNSIGNED}
    capture: {sequence: AUD_SEQ}
    tables:
      - name: STKBAL
        target: inventory
        columns:
          SBITM: {target: product_id, lookup: {table: products, by: erp_id}}
          SBONHD: quantity
        stamps: {updated: updated_at}
