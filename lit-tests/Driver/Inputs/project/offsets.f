      block data
      integer offset
      common /offsets/ offset
      data offset /1000/
      end
